pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// Deletes chats, offers to undo that, and says how an export or an import goes. It floats over the window.
Column {
    id: root

    required property Session session
    readonly property DeletedChats deleted: session.conversations.deleted
    readonly property ChatExchange exchange: session.conversations.exchange
    property var undoable: [] // the chats deleted in this run, each with whether it was open
    property string notice

    function remove(conversation: string): void {
        undoable.push({ conversation: conversation, open: conversation === session.conversation });
        session.remove(conversation);
        notice = qsTr("“%1” was deleted.").arg(deleted.titleOf(conversation));
        expiry.restart();
    }

    function undo(): void {
        notice = "";
        while (undoable.length > 0) {
            const last = undoable.pop();
            if (deleted.titleOf(last.conversation) === "")
                continue;
            deleted.restore(last.conversation);
            if (last.open)
                session.open(last.conversation);
            return;
        }
    }

    spacing: 8

    Timer { id: expiry; interval: Theme.noticeTime; onTriggered: root.notice = "" }

    When {
        holds: root.notice !== ""

        Banner {
            width: root.width
            message: root.notice
            remedy: qsTr("Undo")
            notice: true
            dismissible: true
            onRemedied: root.undo()
            onDismissed: root.notice = ""
        }
    }
    When {
        holds: root.exchange.outcome !== ""

        Banner {
            width: root.width
            message: root.exchange.outcome
            notice: !root.exchange.failed
            dismissible: true
            onDismissed: root.exchange.outcome = ""
        }
    }
    When {
        holds: root.exchange.importing

        FloatingCard {
            width: root.width
            height: wait.implicitHeight + 24

            RowLayout {
                id: wait
                anchors.fill: parent
                anchors.margins: 12
                spacing: 16

                WaitLine {
                    title: qsTr("Importing chats")
                    detail: root.exchange.progress
                    timeLeft: ""
                    fraction: root.exchange.fraction
                }
                TextButton {
                    text: qsTr("Stop")
                    onClicked: root.exchange.stopImport()
                    Accessible.name: qsTr("Stop the import")
                }
            }
        }
    }
}
