import QtQuick
import Dray

// The keys for finding and arranging chats.
Item {
    id: root

    required property Session session
    required property Sidebar sidebar
    required property ChatNotices notices
    readonly property ConversationList chats: session.conversations
    readonly property ChatList list: sidebar.list
    // The chat that the keys concern: the one with the focus ring, or else the open one.
    readonly property string subject: list.activeFocus && list.row ? list.row.conversation : session.conversation

    signal sidebarNeeded

    function showList(): void {
        sidebarNeeded();
        chats.search.query = "";
    }

    function step(by: int): void {
        const next = chats.neighbour(session.conversation, by);
        if (next === "")
            return;
        session.open(next);
        list.showChat(next);
    }

    component ChatCommand: Command { group: Commands.chats }

    ChatCommand { name: qsTr("New chat"); sequence: "Ctrl+N"; onActivated: root.session.open("") }
    ChatCommand {
        name: qsTr("Search the chats")
        sequences: ["Ctrl+K", "Ctrl+F"]
        onActivated: {
            root.sidebarNeeded();
            root.sidebar.search();
        }
    }
    ChatCommand {
        name: qsTr("Go to the list of chats")
        sequence: "F6"
        onActivated: {
            root.showList();
            root.list.enter();
        }
    }
    ChatCommand { name: qsTr("Next chat"); sequence: "Alt+Down"; onActivated: root.step(1) }
    ChatCommand { name: qsTr("Previous chat"); sequence: "Alt+Up"; onActivated: root.step(-1) }
    ChatCommand {
        name: qsTr("Rename")
        sequence: "F2"
        enabled: root.list.activeFocus || root.subject !== ""
        onActivated: {
            root.showList();
            root.list.rename(root.list.activeFocus ? root.list.currentIndex : root.chats.reveal(root.subject));
        }
    }
    ChatCommand {
        name: qsTr("Menu of a chat or a folder in the list")
        sequence: "Shift+F10"
        enabled: root.list.activeFocus && root.list.row !== null
        onActivated: root.list.showMenu(root.list.row)
    }
    ChatCommand {
        name: qsTr("Pin or unpin")
        sequence: "Ctrl+Shift+P"
        enabled: root.subject !== ""
        onActivated: {
            const chat = root.subject;
            root.chats.togglePin(chat);
            if (root.list.activeFocus)
                root.list.focusRow(root.chats.reveal(chat));
        }
    }
    ChatCommand {
        name: qsTr("New folder")
        sequence: "Ctrl+Shift+N"
        onActivated: {
            root.sidebarNeeded();
            root.list.addFolder("");
        }
    }
    ChatCommand {
        name: qsTr("Delete the chat")
        sequence: "Ctrl+Shift+D"
        autoRepeat: false
        enabled: root.subject !== ""
        onActivated: root.notices.remove(root.subject)
    }
    // A text field keeps Ctrl+Z for itself.
    ChatCommand { name: qsTr("Undo a deletion"); sequences: ["Ctrl+Alt+Z", "Ctrl+Z"]; onActivated: root.notices.undo() }
    ChatCommand { name: qsTr("Recently deleted"); sequence: "Ctrl+Shift+H"; onActivated: root.sidebar.deletedRequested() }
    ChatCommand {
        name: qsTr("Export the chat as Markdown")
        sequence: "Ctrl+Shift+E"
        enabled: root.subject !== ""
        onActivated: root.chats.exchange.askToExport(root.subject, "md")
    }
    ChatCommand {
        name: qsTr("Import chats")
        sequence: "Ctrl+Shift+I"
        enabled: !root.chats.exchange.importing
        onActivated: root.chats.exchange.importDialogRequested()
    }
}
