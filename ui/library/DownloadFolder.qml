import QtQuick
import QtQuick.Layouts
import Dray

// Where downloads go, and the room that is left there.
RowLayout {
    id: root

    required property DownloadList downloads

    spacing: 8
    onVisibleChanged: {
        if (visible)
            downloads.measureRoom();
    }

    ColumnLayout {
        spacing: 4

        PlainText { Layout.fillWidth: true; text: root.downloads.folder; elide: Text.ElideMiddle }
        Caption { text: root.downloads.room }
    }
    IconButton {
        visible: root.downloads.ownFolder
        symbol: "undo"
        text: qsTr("Use the standard folder")
        onClicked: root.downloads.chooseFolder("")
    }
    TextButton {
        text: qsTr("Choose a drive")
        onClicked: root.downloads.folderDialogRequested()
    }
}
