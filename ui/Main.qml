import QtQuick
import QtQuick.Controls.Basic
import Dray

ApplicationWindow {
    id: root

    required property Session session
    readonly property bool narrow: width < Theme.foldWidth
    // In a narrow window the sidebar opens over the conversation, and only for a moment.
    property bool peeking: false
    readonly property bool sidebarShown: narrow ? peeking : session.preferences.sidebarOpen
    readonly property real contentX: narrow ? 0 : sidebar.x + sidebar.width
    property string page // "library", "downloads" or "settings", in place of the conversation
    readonly property bool pageShown: page !== ""
    property bool panelOpen: false
    readonly property bool panelShown: panelOpen && !pageShown && session.model.name !== ""
    readonly property bool panelFloats: width - contentX - Theme.panelWidth < Theme.narrowestChat

    function showPage(name: string): void {
        page = name;
        peeking = false;
        if (name === "library")
            library.enter();
        else if (name === "downloads")
            downloads.forceActiveFocus();
        else if (name === "settings")
            settings.forceActiveFocus();
        else
            session.focusReturned();
    }

    function togglePage(name: string): void {
        showPage(page === name ? "" : name);
    }

    function showPanel(shown: bool): void {
        page = "";
        panelOpen = shown;
        if (panelShown)
            panel.forceActiveFocus();
        else
            session.focusReturned();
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

    Binding {
        target: Theme
        property: "dark"
        value: root.session.preferences.dark
    }

    Binding {
        target: root.session.outlook
        property: "watched"
        value: root.page === "settings" || root.panelShown
    }

    Connections {
        target: root.session
        function onConversationChanged(): void { root.showPage(""); }
        function onChatNeeded(): void { root.showPage(""); }
        function onLibraryNeeded(): void { root.showPage("library"); }
        function onTokenNeeded(): void {
            root.showPage("settings");
            settings.askForToken();
        }
        function onRepositoryNeeded(name: string): void {
            root.showPage("library");
            library.take([name]);
        }
        function onViewRequested(pictures: var, index: int): void { viewer.show(pictures, index); }
        function onSettingsNeeded(): void { root.showPanel(true); }
    }

    Shortcut { sequence: "Ctrl+N"; onActivated: root.session.open("") }
    Shortcut { sequence: "Ctrl+B"; onActivated: root.toggleSidebar() }
    Shortcut { sequence: "Ctrl+O"; onActivated: root.session.fileDialogRequested() }
    Shortcut { sequence: "Ctrl+,"; onActivated: root.togglePage("settings") }
    Shortcut { sequence: "Ctrl+L"; onActivated: root.togglePage("library") }
    Shortcut { sequence: "Ctrl+J"; onActivated: root.togglePage("downloads") }
    Shortcut { sequence: "Ctrl+Shift+M"; onActivated: root.showPanel(!root.panelShown) }
    Shortcut { sequence: "Ctrl+Q"; onActivated: root.close() }

    ChatPane {
        anchors.fill: parent
        anchors.leftMargin: root.contentX
        anchors.rightMargin: root.panelFloats ? 0 : root.width - panel.x
        visible: !root.pageShown
        session: root.session
        sidebarShown: root.sidebarShown
        panelShown: root.panelShown
        onSidebarRequested: root.toggleSidebar()
        onPanelRequested: root.showPanel(!root.panelShown)
    }

    SettingsPage {
        id: settings
        anchors.fill: parent
        anchors.leftMargin: root.contentX
        visible: root.page === "settings"
        session: root.session
        onCloseRequested: root.showPage("")
    }

    LibraryPage {
        id: library
        anchors.fill: parent
        anchors.leftMargin: root.contentX
        visible: root.page === "library"
        session: root.session
        sidebarShown: root.sidebarShown
        onSidebarRequested: root.toggleSidebar()
        onDownloadsRequested: root.showPage("downloads")
        onCloseRequested: root.showPage("")
    }

    DownloadsPage {
        id: downloads
        anchors.fill: parent
        anchors.leftMargin: root.contentX
        visible: root.page === "downloads"
        session: root.session
        onCloseRequested: root.showPage("")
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
                    root.showPanel(false);
            }
        }
    }

    ModelPanel {
        id: panel

        property real opening: root.panelShown ? 1 : 0

        x: root.width - Math.round(opening * width)
        width: Theme.panelWidth
        height: parent.height
        visible: opening > 0 || root.panelShown
        session: root.session
        floats: root.panelFloats
        onCloseRequested: root.showPanel(false)
        onDefaultsRequested: root.showPage("settings")

        Behavior on opening { NumberAnimation { duration: Theme.quick; easing.type: Easing.OutCubic } }
    }

    Sidebar {
        id: sidebar
        x: root.sidebarShown ? 0 : -width
        width: Theme.sidebarWidth
        height: parent.height
        visible: x > -width
        session: root.session
        page: root.page
        onCloseRequested: root.toggleSidebar()
        onPageRequested: name => root.togglePage(name)

        Behavior on x { NumberAnimation { duration: Theme.quick; easing.type: Easing.OutCubic } }
    }

    DropCover {
        anchors.fill: parent
        draft: root.session.pictures
        collects: library.visible
        onCollected: urls => library.take(urls)
        onDrafted: {
            viewer.close();
            root.showPage("");
        }
    }

    PictureViewer {
        id: viewer
        width: root.width
        height: root.height
        onClosed: root.session.focusReturned()
    }
}
