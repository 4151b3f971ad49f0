pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

Item {
    id: root

    required property DeletedChats deleted

    function open(): void {
        dialog.open();
    }

    TitledPanel {
        id: dialog
        title: qsTr("Recently deleted")
        width: 520
        height: Math.min(480, root.Window.height - 48)

        Caption {
            text: list.count === 0 ? qsTr("Nothing is here. A deleted chat can be brought back for 30 days.")
                                   : qsTr("Each is kept for 30 days, and is then gone for good.")
        }
        ScrollList {
            id: list
            Layout.fillWidth: true
            Layout.fillHeight: true
            model: root.deleted.entries
            spacing: 4
            Accessible.role: Accessible.List
            Accessible.name: qsTr("Deleted chats")

            delegate: FocusScope {
                id: row

                required property int index
                required property var entry

                width: list.width
                height: 36
                onActiveFocusChanged: {
                    if (activeFocus)
                        list.positionViewAtIndex(index, ListView.Contain);
                }

                RowLayout {
                    anchors.fill: parent
                    spacing: 8

                    PlainText {
                        Layout.fillWidth: true
                        text: row.entry.title
                    }
                    TextButton {
                        text: qsTr("Restore")
                        onClicked: root.deleted.restore(row.entry.conversation)
                        Accessible.name: qsTr("Restore %1").arg(row.entry.title)
                    }
                    IconButton {
                        symbol: "bin"
                        text: qsTr("Delete for good…")
                        onClicked: purge.ask(row.entry.conversation, qsTr("“%1” and all its messages will be gone.").arg(row.entry.title))
                        Accessible.name: qsTr("Delete %1 for good").arg(row.entry.title)
                    }
                }
            }
        }
    }

    Confirmation {
        id: purge
        question: qsTr("Delete this chat for good?")
        verb: qsTr("Delete for good")
        onConfirmed: conversation => root.deleted.purge(conversation)
    }
}
