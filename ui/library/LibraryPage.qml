import QtQuick
import QtQuick.Layouts
import Dray

// A list of models, on the Hub or on this computer, and one of them in detail. A narrow page shows one or the other.
Sheet {
    id: root

    required property Session session
    required property bool sidebarShown
    property bool mine: false
    property bool detailed: false
    readonly property bool single: width < Theme.listWidth + Theme.narrowestDetails
    readonly property bool foldersShown: mine && session.myModels.selected === ""

    signal sidebarRequested
    signal downloadsRequested

    function enter(): void {
        session.models.scan();
        showTab(mine);
    }

    function showTab(local: bool): void {
        mine = local;
        detailed = false;
        if (local) {
            localColumn.takeFocus();
        } else {
            session.discover.enter();
            discoverColumn.takeFocus();
        }
    }

    function showDetails(): void {
        detailed = true;
        if (single)
            back.forceActiveFocus();
    }

    // Files, folders, or a link dragged from a browser.
    function take(urls: var): void {
        const local = urls[0].toString().startsWith("file:");
        showTab(local);
        if (local) {
            for (const url of urls)
                session.myModels.add(url);
        } else {
            session.repository.open(urls[0].toString());
            showDetails();
        }
    }

    title: qsTr("Library")
    titled: false
    color: Theme.background

    Connections {
        target: root.session.myModels
        function onRemoved(): void { root.showTab(root.mine); }
    }

    Item {
        id: side
        width: root.single ? root.width : Theme.listWidth
        height: root.height
        visible: !root.single || !root.detailed

        RowLayout {
            x: 10
            height: Theme.barHeight
            spacing: 0

            IconButton {
                visible: !root.sidebarShown
                symbol: "sidebar"
                text: qsTr("Show the sidebar")
                onClicked: root.sidebarRequested()
            }
            LibraryTab { text: qsTr("Discover"); current: !root.mine; onClicked: root.showTab(false) }
            LibraryTab { text: qsTr("My models"); current: root.mine; onClicked: root.showTab(true) }
        }
        DiscoverColumn {
            id: discoverColumn
            anchors.fill: parent
            anchors.topMargin: Theme.barHeight
            visible: !root.mine
            session: root.session
            onOpened: root.showDetails()
        }
        LocalColumn {
            id: localColumn
            anchors.fill: parent
            anchors.topMargin: Theme.barHeight
            visible: root.mine
            models: root.session.myModels
            onOpened: root.showDetails()
        }
        Rectangle { x: side.width - 1; width: 1; height: side.height; visible: !root.single; color: Theme.hairline }
    }

    Item {
        id: details
        x: root.single ? 0 : side.width
        width: root.width - x
        height: root.height
        visible: !root.single || root.detailed

        RowLayout {
            x: root.single ? 14 : repositoryPane.inset
            y: 4
            width: details.width - x - 56
            height: Theme.barHeight - 4

            IconButton {
                id: back
                visible: root.single
                symbol: "chevron-left"
                text: qsTr("Back to the list")
                onClicked: root.showTab(root.mine)
            }
            PlainText {
                Layout.fillWidth: true
                text: root.foldersShown ? qsTr("Folders") : root.mine ? root.session.myModels.details.title
                                                                      : root.session.repository.title
                font: Theme.display
                Accessible.role: Accessible.Heading
            }
        }
        RepositoryPane {
            id: repositoryPane
            visible: !root.mine
            session: root.session
            onDownloadsRequested: root.downloadsRequested()
        }
        LocalPane {
            visible: root.mine && !root.foldersShown
            session: root.session
            onDownloadsRequested: root.downloadsRequested()
        }
        FoldersPane {
            visible: root.foldersShown
            session: root.session
        }
    }
}
