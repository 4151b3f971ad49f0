import QtQuick
import Dray

// The conversation's shortcuts. It is visible while the conversation is.
Item {
    id: root

    required property Session session
    required property bool ownsEscape
    readonly property Messages messages: session.messages

    Command { name: qsTr("Send, or queue during a reply"); sequence: "Enter"; enabled: false }
    Command { name: qsTr("New line"); sequence: "Shift+Enter"; enabled: false }
    Command { name: qsTr("Edit the last message, from an empty box"); sequence: "Up"; enabled: false }
    Command { name: qsTr("Save an edit"); sequence: "Ctrl+Enter"; enabled: false }
    Command {
        name: qsTr("Stop, or cancel an edit")
        sequence: "Esc"
        enabled: root.ownsEscape && (root.session.busy || root.session.attachments.wait !== "")
        onActivated: root.session.busy ? root.session.stop() : root.session.attachments.stop()
    }
    Command { name: qsTr("Answer now"); sequence: "Ctrl+."; enabled: root.visible; onActivated: root.messages.answerNow() }
    Command {
        name: qsTr("Regenerate the last reply")
        sequence: "Ctrl+R"
        enabled: root.visible
        onActivated: root.messages.regenerate(root.messages.lastReply())
    }
    Command {
        name: qsTr("Continue the last reply")
        sequence: "Ctrl+Shift+R"
        enabled: root.visible
        onActivated: root.messages.continueReply(root.messages.lastReply())
    }
    Command {
        name: qsTr("Copy the last reply")
        sequence: "Ctrl+Shift+C"
        enabled: root.visible
        onActivated: root.messages.copy(root.messages.lastReply())
    }
    Command {
        name: qsTr("Previous version of the last reply")
        sequence: "Alt+Left"
        enabled: root.visible
        onActivated: root.session.transcript.showVersion(root.session.transcript.lastMessage, -1)
    }
    Command {
        name: qsTr("Next version of the last reply")
        sequence: "Alt+Right"
        enabled: root.visible
        onActivated: root.session.transcript.showVersion(root.session.transcript.lastMessage, 1)
    }
    Command {
        name: qsTr("Next level of thinking")
        sequence: "Ctrl+Shift+T"
        enabled: root.visible
        onActivated: ++root.session.chatSettings.thinkingPlace
    }
    Command { name: qsTr("Go to the message box"); sequence: "Ctrl+I"; onActivated: root.session.chatNeeded() }
    Command {
        name: qsTr("Attach pictures or files")
        sequence: "Ctrl+Shift+O"
        enabled: root.visible
        onActivated: root.session.attachDialogRequested()
    }
}
