pragma ComponentBehavior: Bound
import QtQuick
import Dray

// The menus of a chat and of a folder. They remember their subject, whose row may go while they are open.
Item {
    id: root

    required property ConversationList chats
    property string conversation
    property string folder
    property bool pinned

    signal ended(int row) // where its subject now is, or -1
    signal renameRequested(int row)
    signal folderRequested(string conversation)
    signal deleteRequested(string conversation)

    function openFor(row: ChatRow): void {
        conversation = row.conversation;
        folder = row.folder;
        pinned = row.pinned;
        const menu = row.isFolder ? folderMenu : chatMenu;
        const corner = row.mapToItem(root, row.mirrored ? row.width - menu.width - 40 : 40, row.height);
        menu.popup(corner.x, corner.y);
        if (row.activeFocus)
            menu.currentIndex = 0;
    }

    function place(): int {
        return conversation === "" ? chats.rowOfFolder(folder) : chats.reveal(conversation);
    }

    function move(to: string): void {
        chats.move(conversation, to);
        ended(place());
    }

    ActionMenu {
        id: chatMenu
        title: qsTr("Actions")
        onClosed: root.ended(-1)

        MenuEntry {
            symbol: "pencil"
            text: qsTr("Rename")
            onPicked: root.renameRequested(root.place())
        }
        MenuEntry {
            symbol: "pin"
            text: root.pinned ? qsTr("Unpin") : qsTr("Pin")
            onPicked: {
                root.chats.togglePin(root.conversation);
                root.ended(root.place());
            }
        }
        ActionMenu {
            title: qsTr("Move to a folder")

            Repeater {
                model: root.chats.folders

                MenuEntry {
                    required property string modelData

                    symbol: modelData === root.folder ? "check" : "folder"
                    text: modelData
                    onPicked: root.move(modelData)
                    Accessible.name: qsTr("Move to %1").arg(modelData)
                }
            }
            MenuEntry {
                symbol: "plus"
                text: qsTr("New folder…")
                onPicked: root.folderRequested(root.conversation)
            }
            MenuEntry {
                enabled: root.folder !== ""
                symbol: "close"
                text: qsTr("No folder")
                onPicked: root.move("")
            }
        }
        MenuEntry {
            symbol: "upload"
            text: qsTr("Export as Markdown…")
            onTriggered: root.chats.exchange.askToExport(root.conversation, "md")
        }
        MenuEntry {
            symbol: "upload"
            text: qsTr("Export as JSON…")
            onTriggered: root.chats.exchange.askToExport(root.conversation, "json")
        }
        MenuEntry {
            symbol: "bin"
            text: qsTr("Delete")
            onPicked: root.deleteRequested(root.conversation)
        }
    }

    ActionMenu {
        id: folderMenu
        title: qsTr("Actions")
        onClosed: root.ended(-1)

        MenuEntry {
            symbol: "pencil"
            text: qsTr("Rename")
            onPicked: root.renameRequested(root.place())
        }
        MenuEntry {
            symbol: "close"
            text: qsTr("Remove, but keep its chats")
            onTriggered: root.chats.removeFolder(root.folder)
        }
    }
}
