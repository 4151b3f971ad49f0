import QtQuick
import Dray

// What concerns all the chats.
Item {
    id: root

    required property ConversationList chats

    signal folderRequested
    signal deletedRequested
    signal keysRequested

    function openUnder(button: IconButton): void {
        const byKeys = button.visualFocus;
        menu.popup(button, button.mirrored ? button.width - menu.width : 0, button.height + 4);
        if (byKeys)
            menu.currentIndex = 0;
    }

    ActionMenu {
        id: menu
        title: qsTr("More")

        MenuEntry {
            symbol: "folder"
            text: qsTr("New folder…")
            onPicked: root.folderRequested()
        }
        MenuEntry {
            enabled: !root.chats.exchange.importing
            symbol: "download"
            text: qsTr("Import chats…")
            onTriggered: root.chats.exchange.importDialogRequested()
        }
        MenuEntry {
            enabled: !root.chats.empty
            symbol: "upload"
            text: qsTr("Export all as Markdown…")
            onTriggered: root.chats.exchange.askToExport("", "md")
        }
        MenuEntry {
            enabled: !root.chats.empty
            symbol: "upload"
            text: qsTr("Export all as JSON…")
            onTriggered: root.chats.exchange.askToExport("", "json")
        }
        MenuEntry {
            symbol: "bin"
            text: qsTr("Recently deleted")
            onPicked: root.deletedRequested()
        }
        MenuEntry {
            symbol: "keyboard"
            text: qsTr("Keyboard shortcuts")
            aside: "F1"
            onPicked: root.keysRequested()
        }
    }
}
