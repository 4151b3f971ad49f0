pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

Rectangle {
    id: root

    required property Session session
    required property string page // the one that is shown

    signal closeRequested
    signal pageRequested(string page)

    color: Theme.sidebar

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

            PlainText {
                Layout.fillWidth: true
                text: "Dray"
                font: Theme.heading(3)
            }
            IconButton {
                symbol: "sidebar"
                text: qsTr("Hide the sidebar")
                onClicked: root.closeRequested()
            }
        }
        TextButton {
            Layout.fillWidth: true
            Layout.leftMargin: 10
            Layout.rightMargin: 10
            framed: false
            symbol: "plus"
            text: qsTr("New chat")
            aside: "Ctrl+N"
            font: Theme.label
            onClicked: root.session.open("")
        }
        ScrollList {
            id: list
            Layout.fillWidth: true
            Layout.fillHeight: true
            model: root.session.conversations
            spacing: 2
            Accessible.role: Accessible.List
            Accessible.name: qsTr("Chats")

            section.property: "group"
            delegate: ConversationItem {
                width: list.width
                session: root.session
                onDeleteRequested: deleteDialog.ask(conversation, qsTr("“%1” and all its messages will be gone for good.").arg(title))
            }

            PlainText {
                parent: list
                x: 20
                y: 18
                visible: root.session.conversations.empty
                text: qsTr("Your chats will be listed here.")
                font: Theme.small
                color: Theme.secondary
            }
        }
        PageButton {
            Layout.topMargin: 8
            Layout.leftMargin: 10
            Layout.rightMargin: 10
            symbol: "grid"
            text: qsTr("Library")
            checked: root.page === "library"
            onClicked: root.pageRequested("library")
        }
        PageButton {
            Layout.topMargin: 2
            Layout.leftMargin: 10
            Layout.rightMargin: 10
            symbol: "download"
            text: qsTr("Downloads")
            aside: root.session.downloads.summary
            checked: root.page === "downloads"
            onClicked: root.pageRequested("downloads")
        }
        RowLayout {
            Layout.margins: 12
            Layout.topMargin: 2
            Layout.leftMargin: 10
            spacing: 2

            PageButton {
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

    Confirmation {
        id: deleteDialog
        question: qsTr("Delete this chat?")
        verb: qsTr("Delete chat")
        onClosed: root.session.focusReturned()
        onConfirmed: conversation => root.session.remove(conversation)
    }
}
