import QtQuick
import Dray

// What can be done with a message. It shows under the pointer, with the keyboard's focus, and on the last reply.
Row {
    id: root

    required property messageEntry details
    required property Session session
    required property bool pointedAt
    readonly property Messages messages: session.messages
    readonly property Item focused: Window.activeFocusItem

    opacity: pointedAt || details.last || (focused !== null && focused.parent === root) ? 1 : 0
    spacing: 2

    Behavior on opacity { NumberAnimation { duration: Theme.quick } }

    IconButton {
        visible: root.details.hasText
        symbol: thanks.running ? "check" : "copy"
        text: root.details.reply ? qsTr("Copy the reply") : qsTr("Copy the message")
        onClicked: {
            root.messages.copy(root.details.message);
            thanks.restart();
        }

        Timer { id: thanks; interval: Theme.confirmation }
    }
    IconButton {
        visible: root.details.reply
        symbol: "again"
        text: qsTr("Regenerate")
        enabled: !root.session.busy
        onClicked: root.messages.regenerate(root.details.message)
    }
    IconButton {
        symbol: "pencil"
        text: root.details.reply ? qsTr("Edit the reply") : qsTr("Edit the message")
        onClicked: root.messages.beginEdit(root.details.message)
    }
    IconButton {
        symbol: "bin"
        text: root.details.reply ? qsTr("Delete the reply") : qsTr("Delete the message")
        onClicked: root.messages.setDeleted(root.details.message, true)
    }
    TextButton {
        implicitHeight: 28
        visible: root.details.canContinue
        framed: false
        symbol: "onward"
        text: qsTr("Continue")
        onClicked: root.messages.continueReply(root.details.message)
    }
}
