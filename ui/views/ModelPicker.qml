pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

// Under the model button: the loaded model's memory, the other models, and the ways to get more.
Panel {
    id: root

    required property Session session
    readonly property CurrentModel model: session.model

    function askForName(): void {
        open();
        nameField.forceActiveFocus();
    }

    function choose(name: string): void {
        close();
        model.choose(name);
    }

    padding: 8
    closePolicy: Popup.CloseOnEscape | Popup.CloseOnPressOutsideParent
    onAboutToShow: {
        session.models.scan();
        session.endpoints.refresh();
    }

    Connections {
        target: root.model
        function onNameNeeded(): void { root.askForName(); }
    }

    ColumnLayout {
        anchors.fill: parent
        spacing: 8

        RowLayout {
            id: status
            Layout.margins: 10
            Layout.bottomMargin: 4
            visible: root.model.ready || root.model.loading || root.model.downloading
            spacing: 16

            WaitLine {
                visible: !root.model.ready
                title: root.model.waitTitle
                detail: root.model.waitDetail
                timeLeft: root.model.timeLeft
                fraction: root.model.fraction
            }
            ColumnLayout {
                visible: root.model.ready
                spacing: 8

                MemoryBar {
                    Layout.fillWidth: true
                    implicitHeight: 8
                    visible: !root.model.remote
                    shares: root.model.memoryShares
                    Accessible.name: root.model.memory
                }
                Caption { text: root.model.memory }
            }
            TextButton {
                symbol: root.model.downloading ? "" : "eject"
                text: root.model.downloading ? qsTr("Pause") : root.model.remote ? qsTr("Disconnect") : qsTr("Unload")
                onClicked: root.session.eject()
            }
        }
        Hairline { visible: status.visible }

        ScrollList {
            id: list
            Layout.fillWidth: true
            Layout.fillHeight: true
            implicitHeight: Math.max(Theme.controlHeight, contentHeight)
            model: root.session.models.entries
            footer: null
            cacheBuffer: 2000

            delegate: Column {
                id: item

                required property int index
                required property modelEntry modelData

                PlainText {
                    x: 10
                    height: 28
                    visible: item.index === 0 || item.index === root.session.models.localCount
                             || item.index === root.session.models.localCount + root.session.models.remoteCount
                    text: item.modelData.remote ? qsTr("On other machines") : item.modelData.here ? qsTr("On this computer") : qsTr("To download")
                    font: Theme.section
                    color: Theme.secondary
                }
                ModelItem {
                    width: list.width
                    entry: item.modelData
                    checked: entry.here && entry.name === root.model.name
                    onClicked: root.choose(entry.name)
                }
            }
        }
        Hairline {}

        RowLayout {
            Layout.margins: 4
            spacing: 8

            Field {
                id: nameField
                Layout.fillWidth: true
                font: Theme.small
                placeholderText: qsTr("owner/model on Hugging Face")
                onAccepted: get.clicked()
                Accessible.name: qsTr("Model's name on Hugging Face")
            }
            TextButton {
                id: get
                text: qsTr("Get")
                enabled: nameField.text.trim() !== ""
                onClicked: root.choose(nameField.text)
            }
            TextButton {
                symbol: "folder"
                text: qsTr("Open a file")
                onClicked: {
                    root.close();
                    root.session.fileDialogRequested();
                }
            }
        }
    }
}
