import QtQuick
import QtQuick.Layouts
import Dray

// In place of a deleted message, on the side where that was.
RowLayout {
    id: root

    required property messageEntry details
    required property Session session

    spacing: 4

    Item { Layout.fillWidth: true; visible: !root.details.reply }
    PlainText {
        text: root.details.reply ? qsTr("Reply deleted") : qsTr("Message deleted")
        font: Theme.small
        color: Theme.secondary
    }
    TextButton {
        implicitHeight: 28
        framed: false
        text: qsTr("Restore")
        ink: Theme.accent
        onClicked: root.session.messages.setDeleted(root.details.message, false)
    }
    VersionArrows { Layout.fillWidth: false; details: root.details; transcript: root.session.transcript }
    Item { Layout.fillWidth: true; visible: root.details.reply }
}
