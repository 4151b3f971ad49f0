pragma ComponentBehavior: Bound
import QtQuick
import Dray

// The pages that take the conversation's place. Each is made when it is first shown.
Item {
    id: root

    required property Session session
    required property string page // "library", "downloads", "settings" or none
    required property bool sidebarShown

    signal pageRequested(string page)
    signal sidebarRequested

    function libraryPage(): LibraryPage {
        return library.item() as LibraryPage;
    }

    function settingsPage(): SettingsPage {
        return settings.item() as SettingsPage;
    }

    function enter(): void {
        if (page === "library")
            libraryPage().enter();
        else
            (page === "settings" ? settings : downloads).item().forceActiveFocus();
    }

    Command {
        name: qsTr("The library's other tab")
        group: Commands.models
        sequence: "Ctrl+Tab"
        enabled: root.page === "library"
        onActivated: root.libraryPage().showTab(!root.libraryPage().mine)
    }

    OnDemand {
        id: settings

        SettingsPage {
            anchors.fill: root
            visible: root.page === "settings"
            session: root.session
            onCloseRequested: root.pageRequested("")
        }
    }
    OnDemand {
        id: library

        LibraryPage {
            anchors.fill: root
            visible: root.page === "library"
            session: root.session
            sidebarShown: root.sidebarShown
            onSidebarRequested: root.sidebarRequested()
            onDownloadsRequested: root.pageRequested("downloads")
            onCloseRequested: root.pageRequested("")
        }
    }
    OnDemand {
        id: downloads

        DownloadsPage {
            anchors.fill: root
            visible: root.page === "downloads"
            session: root.session
            onCloseRequested: root.pageRequested("")
        }
    }
}
