import QtQuick
import QtQuick.Layouts
import Dray

// The models on this computer, and the ways to add more.
ColumnLayout {
    id: root

    required property MyModels models

    signal opened

    function takeFocus(): void {
        field.forceActiveFocus();
    }

    function open(path: string): void {
        models.selected = path;
        opened();
    }

    spacing: 8

    SearchField {
        id: field
        Layout.fillWidth: true
        Layout.leftMargin: 16
        Layout.rightMargin: 16
        placeholderText: qsTr("Search my models")
        onTextChanged: {
            root.models.filter = text;
            list.currentIndex = -1;
            list.positionViewAtBeginning();
        }
        Keys.onDownPressed: list.forceActiveFocus()
    }
    RowLayout {
        Layout.leftMargin: 16
        Layout.rightMargin: 16
        spacing: 6

        TextButton { text: qsTr("Add a file"); onClicked: root.models.fileDialogRequested() }
        TextButton { text: qsTr("Add a folder"); onClicked: root.models.folderDialogRequested() }
        TextButton {
            framed: false
            symbol: "folder"
            text: qsTr("Folders")
            ink: Theme.secondary
            onClicked: root.open("")
        }
    }
    EntryList {
        id: list
        Layout.fillWidth: true
        Layout.fillHeight: true
        model: root.models.entries
        selected: root.models.selected
        onPicked: path => root.open(path)
        Accessible.name: qsTr("Models on this computer")
    }
    Banner {
        Layout.fillWidth: true
        Layout.leftMargin: 16
        Layout.rightMargin: 16
        visible: message !== ""
        message: root.models.news
        notice: !root.models.failed
        compact: true
        dismissible: true
        onDismissed: root.models.dismissNews()
    }
    Caption {
        Layout.leftMargin: 26
        Layout.rightMargin: 16
        Layout.bottomMargin: 12
        text: root.models.status
        font: Theme.small
    }
}
