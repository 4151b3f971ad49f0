pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// Numbers among a chat's settings: each has a field for any value, and most a slider for the usual ones.
Column {
    id: root

    required property ChatSettings settings
    required property RowList entries

    Layout.fillWidth: true
    bottomPadding: 16
    spacing: 10

    Repeater {
        model: root.entries

        ColumnLayout {
            id: row

            required property var entry
            property string problem

            width: root.width
            spacing: 0
            onEntryChanged: problem = ""

            RowLayout {
                spacing: 4

                PlainText { Layout.fillWidth: true; text: row.entry.title; Accessible.ignored: true }
                IconButton {
                    implicitWidth: 24
                    visible: row.entry.own
                    symbol: "undo"
                    text: qsTr("Reset %1").arg(row.entry.title)
                    onClicked: {
                        if (activeFocus)
                            field.forceActiveFocus(Qt.TabFocusReason);
                        root.settings.enter(row.entry.number, "");
                    }
                }
                Field {
                    id: field
                    implicitWidth: row.entry.steps > 0 ? 72 : 112
                    implicitHeight: 28
                    horizontalAlignment: Text.AlignRight
                    font: Theme.small
                    color: row.entry.own ? Theme.accent : Theme.secondary
                    text: row.entry.text
                    placeholderText: row.entry.unset
                    onEditingFinished: {
                        if (text === row.entry.text)
                            return;
                        row.problem = root.settings.enter(row.entry.number, text);
                        text = Qt.binding(() => row.entry.text);
                    }
                    Accessible.name: row.entry.title
                }
            }
            StepSlider {
                Layout.fillWidth: true
                visible: steps > 0
                steps: row.entry.steps
                place: row.entry.place
                onPicked: place => root.settings.slide(row.entry.number, place)
                Accessible.name: qsTr("%1 slider").arg(row.entry.title)
                Accessible.description: row.entry.text
            }
            Caption { text: row.problem; color: Theme.danger; Accessible.role: Accessible.AlertMessage }
        }
    }
}
