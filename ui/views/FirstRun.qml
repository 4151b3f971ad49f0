pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// What a new user sees: the models that are here already, and a few that fit this machine.
ScrollList {
    id: root

    required property Session session
    required property real columnWidth
    readonly property ModelList models: session.models

    signal chosen
    signal otherRequested

    model: 1
    footer: null

    delegate: Item {
        width: root.width
        height: Math.max(root.height, column.implicitHeight + 16)

        ColumnLayout {
            id: column
            x: Math.round((root.width - width) / 2)
            y: Math.round((parent.height - height) * 0.4)
            width: root.columnWidth
            spacing: 8

            PlainText {
                text: qsTr("Choose a model to begin")
                font: Theme.display
            }
            PlainText {
                Layout.fillWidth: true
                Layout.bottomMargin: 12
                text: root.models.scanned ? qsTr("It runs on this computer: %1").arg(root.models.machine)
                                          : qsTr("Looking at this computer…")
                font: Theme.small
                color: Theme.secondary
            }
            // In a layout of Qt 6.4, a repeater's deleted items would crash the window.
            Column {
                spacing: column.spacing

                Repeater {
                    model: root.models.suggestions

                    ModelItem {
                        required property modelEntry modelData

                        width: column.width
                        entry: modelData
                        framed: true
                        onClicked: {
                            root.chosen();
                            root.session.model.choose(entry.name);
                        }
                    }
                }
            }
            TextButton {
                Layout.leftMargin: -leftPadding
                framed: false
                symbol: "plus"
                text: qsTr("Another model, by name or from a file")
                font: Theme.small
                ink: Theme.secondary
                onClicked: root.otherRequested()
            }
            TextButton {
                Layout.leftMargin: -leftPadding
                Layout.topMargin: -8
                framed: false
                symbol: "grid"
                text: qsTr("Browse the library")
                font: Theme.small
                ink: Theme.secondary
                onClicked: root.session.libraryNeeded()
            }
        }
    }
}
