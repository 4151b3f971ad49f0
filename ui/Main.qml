pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Controls.Basic
import Dray

ApplicationWindow {
    id: root

    required property Session session
    required property WindowPlace place
    readonly property bool narrow: width < Theme.foldWidth
    // In a narrow window the sidebar opens over the conversation, and only for a moment.
    property bool peeking: false
    readonly property bool sidebarShown: narrow ? peeking : session.preferences.sidebarOpen
    readonly property real contentX: narrow ? 0 : sidebar.width + sidebar.anchors.leftMargin
    property string page // "library", "downloads" or "settings", in place of the conversation
    readonly property bool pageShown: page !== ""
    property string panel // "model" or "chat", whose settings are beside the conversation
    readonly property bool panelShown: !pageShown && (panel === "chat" || (panel === "model" && session.model.name !== ""))
    readonly property bool panelFloats: width - contentX - Theme.panelWidth < Theme.narrowestChat

    function showPage(name: string): void {
        page = name;
        peeking = false;
        if (pageShown)
            pages.enter();
        else
            session.focusReturned();
    }

    function togglePage(name: string): void {
        showPage(page === name ? "" : name);
    }

    function showPanel(name: string): void {
        page = "";
        panel = name;
        if (panelShown)
            panels.enter(name);
        else
            session.focusReturned();
    }

    function togglePanel(name: string): void {
        showPanel(panelShown && panel === name ? "" : name);
    }

    function toggleSidebar(): void {
        if (narrow)
            peeking = !peeking;
        else
            session.preferences.sidebarOpen = !session.preferences.sidebarOpen;
    }

    width: 1280
    height: 800
    minimumWidth: 720
    minimumHeight: 480
    title: session.title ? qsTr("%1 – Dray").arg(session.title) : "Dray"
    color: Theme.background
    font: Theme.label
    onNarrowChanged: peeking = false
    onClosing: close => {
        const guard = session.conversations.replying() ? quitGuard.item() as QuitGuard : null;
        close.accepted = !guard || guard.agreed;
        if (!close.accepted)
            guard.ask();
    }
    LayoutMirroring.enabled: Application.layoutDirection === Qt.RightToLeft
    LayoutMirroring.childrenInherit: true

    Binding {
        target: Theme
        property: "dark"
        value: root.session.preferences.dark
    }

    Binding {
        target: root.session.outlook
        property: "watched"
        value: root.page === "settings" || (root.panelShown && root.panel === "model")
    }

    Connections {
        target: root.session
        function onConversationChanged(): void { root.showPage(""); }
        function onChatNeeded(): void { root.showPage(""); }
        function onLibraryNeeded(): void { root.showPage("library"); }
        function onTokenNeeded(): void {
            root.showPage("settings");
            pages.settingsPage().askForToken();
        }
        function onRepositoryNeeded(name: string): void {
            root.showPage("library");
            pages.libraryPage().take([name]);
        }
        function onViewRequested(pictures: var, index: int): void { viewers.showPictures(pictures, index); }
        function onSettingsNeeded(): void { root.showPanel("model"); }
    }

    WindowCommands {
        session: root.session
        place: root.place
        onPageToggled: name => root.togglePage(name)
        onSidebarToggled: root.toggleSidebar()
        onKeysRequested: sidebar.keysRequested()
        onQuitRequested: root.close()
    }
    ChatCommands {
        session: root.session
        sidebar: sidebar
        notices: notices
        onSidebarNeeded: root.sidebarShown || root.toggleSidebar()
    }
    Command {
        name: qsTr("Model settings")
        group: Commands.models
        sequence: "Ctrl+Shift+M"
        onActivated: root.togglePanel("model")
    }
    Command { name: qsTr("Chat settings"); sequence: "Ctrl+Shift+S"; onActivated: root.togglePanel("chat") }
    Command { name: qsTr("The exact prompt"); sequence: "Ctrl+Shift+X"; onActivated: viewers.showPrompt() }

    ChatPane {
        anchors.fill: parent
        anchors.leftMargin: root.contentX
        anchors.rightMargin: root.panelFloats ? 0 : panels.width + panels.anchors.rightMargin
        visible: !root.pageShown
        session: root.session
        sidebarShown: root.sidebarShown
        panel: root.panelShown ? root.panel : ""
        onSidebarRequested: root.toggleSidebar()
        onPanelRequested: name => root.togglePanel(name)
    }

    Pages {
        id: pages
        anchors.fill: parent
        anchors.leftMargin: root.contentX
        session: root.session
        page: root.page
        sidebarShown: root.sidebarShown
        onPageRequested: name => root.showPage(name)
        onSidebarRequested: root.toggleSidebar()
    }

    Rectangle {
        anchors.fill: parent
        visible: root.peeking || (root.panelShown && root.panelFloats)
        color: Theme.shade

        MouseArea {
            anchors.fill: parent
            hoverEnabled: true
            onClicked: {
                if (root.peeking)
                    root.peeking = false;
                else
                    root.showPanel("");
            }
        }
    }

    SidePanels {
        id: panels

        property real opening: root.panelShown ? 1 : 0

        anchors.right: parent.right
        anchors.rightMargin: Math.round(opening * width) - width
        width: Theme.panelWidth
        height: parent.height
        visible: opening > 0 || root.panelShown
        session: root.session
        floats: root.panelFloats
        onCloseRequested: root.showPanel("")
        onPromptRequested: viewers.showPrompt()
        onDefaultsRequested: root.showPage("settings")

        Behavior on opening { NumberAnimation { duration: Theme.quick; easing.type: Easing.OutCubic } }
    }

    Sidebar {
        id: sidebar
        anchors.left: parent.left
        anchors.leftMargin: root.sidebarShown ? 0 : -width
        width: Theme.sidebarWidth
        height: parent.height
        visible: root.sidebarShown || anchors.leftMargin > -width
        session: root.session
        page: root.page
        onCloseRequested: root.toggleSidebar()
        onPageRequested: name => root.togglePage(name)
        onDeleteRequested: conversation => notices.remove(conversation)
        onDeletedRequested: (deletedDialog.item() as DeletedDialog).open()
        onKeysRequested: (keysDialog.item() as KeysDialog).open()

        Behavior on anchors.leftMargin { NumberAnimation { duration: Theme.quick; easing.type: Easing.OutCubic } }
    }

    ChatNotices {
        id: notices
        anchors.horizontalCenter: pages.horizontalCenter
        y: Theme.barHeight
        width: Math.min(520, pages.width - 2 * Theme.gutter)
        session: root.session
    }

    OnDemand { id: deletedDialog; DeletedDialog { deleted: root.session.conversations.deleted } }
    OnDemand { id: keysDialog; KeysDialog {} }
    OnDemand { id: quitGuard; QuitGuard { onQuitRequested: root.close() } }

    DropCover {
        anchors.fill: parent
        draft: root.session.attachments
        collects: root.page === "library"
        onCollected: urls => pages.libraryPage().take(urls)
        onDrafted: {
            viewers.close();
            root.showPage("");
        }
    }

    Viewers { id: viewers; anchors.fill: parent; session: root.session }
}
