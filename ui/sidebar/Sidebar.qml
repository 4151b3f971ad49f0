pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

Rectangle {
    id: root

    required property Session session
    required property string page // the one that is shown
    readonly property ConversationList chats: session.conversations
    readonly property alias list: list

    signal closeRequested
    signal pageRequested(string page)
    signal deleteRequested(string conversation)
    signal deletedRequested
    signal keysRequested

    function search(): void {
        field.forceActiveFocus();
        field.selectAll();
    }

    function endSearch(): void {
        chats.search.query = "";
        session.focusReturned();
    }

    color: Theme.sidebar
    Accessible.role: Accessible.Pane
    Accessible.name: qsTr("Sidebar")

    // Keeps clicks from what lies beneath, in a narrow window.
    MouseArea { anchors.fill: parent }

    Rectangle { anchors.right: parent.right; width: 1; height: parent.height; color: Theme.hairline }

    ColumnLayout {
        anchors.fill: parent
        spacing: 0

        RowLayout {
            Layout.leftMargin: 20
            Layout.rightMargin: 14
            Layout.minimumHeight: Theme.barHeight
            Layout.fillHeight: false
            spacing: 2

            PlainText {
                Layout.fillWidth: true
                text: "Dray"
                font: Theme.heading(3)
                horizontalAlignment: Text.AlignLeft
            }
            IconButton {
                id: more
                symbol: "more"
                text: qsTr("More")
                onClicked: (menu.item() as MainMenu).openUnder(more)
            }
            IconButton {
                symbol: "sidebar"
                text: qsTr("Hide the sidebar")
                onClicked: root.closeRequested()
            }
        }
        PageButton {
            symbol: "plus"
            text: qsTr("New chat")
            aside: "Ctrl+N"
            onClicked: root.session.open("")
        }
        ChatSearchField {
            id: field
            Layout.fillWidth: true
            Layout.margins: 10
            Layout.topMargin: 2
            Layout.bottomMargin: 0
            search: root.chats.search
            onAccepted: hits.openFirst()
            onEnded: root.endSearch()
            Keys.onDownPressed: root.chats.search.active ? hits.enter() : list.enter()
        }
        ChatList {
            id: list
            Layout.fillWidth: true
            Layout.fillHeight: true
            visible: !root.chats.search.active
            session: root.session
            onDeleteRequested: conversation => root.deleteRequested(conversation)
        }
        HitList {
            id: hits
            Layout.fillWidth: true
            Layout.fillHeight: true
            Layout.topMargin: 8
            visible: root.chats.search.active
            session: root.session
            onFieldRequested: root.search()
        }
        PageButton {
            Layout.topMargin: 8
            symbol: "grid"
            text: qsTr("Library")
            checked: root.page === "library"
            onClicked: root.pageRequested("library")
        }
        PageButton {
            Layout.topMargin: 2
            symbol: "download"
            text: qsTr("Downloads")
            aside: root.session.downloads.summary
            checked: root.page === "downloads"
            onClicked: root.pageRequested("downloads")
        }
        RowLayout {
            Layout.margins: 10
            Layout.topMargin: 2
            Layout.bottomMargin: 12
            spacing: 2

            PageButton {
                Layout.leftMargin: 0
                Layout.rightMargin: 6
                symbol: "sliders"
                text: qsTr("Settings")
                checked: root.page === "settings"
                onClicked: root.pageRequested("settings")
            }
            Repeater {
                // In the order of Preferences.Scheme.
                model: [qsTr("Follow the system's theme"), qsTr("Light theme"), qsTr("Dark theme")]

                IconButton {
                    required property int index
                    required property string modelData

                    symbol: ["screen", "sun", "moon"][index]
                    text: modelData
                    checked: root.session.preferences.scheme === index
                    onClicked: root.session.preferences.scheme = index
                    Accessible.role: Accessible.RadioButton
                }
            }
        }
    }

    OnDemand {
        id: menu

        MainMenu {
            chats: root.chats
            onFolderRequested: list.addFolder("")
            onDeletedRequested: root.deletedRequested()
            onKeysRequested: root.keysRequested()
        }
    }
}
