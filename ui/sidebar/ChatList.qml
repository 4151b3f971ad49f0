pragma ComponentBehavior: Bound
import QtQuick
import Dray

// The chats and their folders.
SideList {
    id: root

    required property Session session
    readonly property ConversationList chats: session.conversations
    readonly property ChatRow row: currentItem as ChatRow
    // After a menu or a new name, the keyboard goes back to where it came from.
    property bool keepsFocus: false

    signal deleteRequested(string conversation)

    function enter(): void {
        focusRow(chats.reveal(session.conversation));
    }

    function showChat(conversation: string): void {
        const place = chats.reveal(conversation);
        if (place >= 0)
            positionViewAtIndex(place, ListView.Contain);
    }

    function rename(place: int): void {
        if (place < 0)
            return;
        keepsFocus = activeFocus;
        forceLayout();
        focusRow(place);
        row.renaming = true;
    }

    // With this chat in it, unless that is empty.
    function addFolder(conversation: string): void {
        chats.search.query = "";
        const name = chats.addFolder();
        if (conversation !== "")
            chats.move(conversation, name);
        rename(chats.rowOfFolder(name));
    }

    function takeName(renamed: ChatRow, name: string): void {
        const { conversation, folder, title, isFolder } = renamed;
        if (isFolder)
            chats.renameFolder(folder, name);
        else if (name !== title)
            session.rename(conversation, name);
        if (activeFocus)
            giveFocusBack(isFolder ? chats.rowOfFolder(name.trim() || folder) : currentIndex);
    }

    function giveFocusBack(place: int): void {
        if (keepsFocus)
            focusRow(place);
        else
            session.focusReturned();
    }

    function showMenu(about: ChatRow): void {
        keepsFocus = activeFocus;
        (menu.item() as ChatMenu).openFor(about);
    }

    function fold(folds: bool): void {
        if (row && !row.pinned && row.folder !== "") {
            const folder = row.folder;
            focusRow(chats.rowOfFolder(folder));
            chats.setFolded(folder, folds);
        }
    }

    model: chats
    absence: chats.empty ? qsTr("Your chats will be listed here.") : ""
    section.property: "group"
    Keys.onEscapePressed: session.focusReturned()
    Keys.onLeftPressed: fold(!LayoutMirroring.enabled)
    Keys.onRightPressed: fold(LayoutMirroring.enabled)
    Keys.onDeletePressed: event => {
        if (row && !row.isFolder && !row.renaming && !event.isAutoRepeat)
            deleteRequested(row.conversation);
    }
    Accessible.name: qsTr("Chats")

    delegate: ChatRow {
        id: item
        selected: !isFolder && conversation === root.session.conversation
        ringed: (activeFocus && !renaming) || index === drag.target
        onClicked: isFolder ? root.chats.setFolded(folder, !folded) : root.session.open(conversation)
        onDoubleClicked: root.rename(index)
        onMenuRequested: root.showMenu(item)
        onRenamed: name => root.takeName(item, name)
    }

    ChatDrag {
        id: drag
        parent: root
        anchors.fill: parent
        list: root
        onDropped: (conversation, place) => root.chats.moveBeside(conversation, place)
    }

    OnDemand {
        id: menu
        parent: root

        ChatMenu {
            chats: root.chats
            onEnded: place => root.giveFocusBack(place < 0 ? root.currentIndex : place)
            onRenameRequested: place => root.rename(place)
            onFolderRequested: conversation => root.addFolder(conversation)
            onDeleteRequested: conversation => root.deleteRequested(conversation)
        }
    }
}
