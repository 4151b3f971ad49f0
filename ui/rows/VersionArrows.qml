import QtQuick
import QtQuick.Layouts
import Dray

RowLayout {
    id: root

    required property messageEntry details
    required property Transcript transcript

    visible: details.versions > 1
    spacing: 0

    IconButton {
        symbol: root.LayoutMirroring.enabled ? "chevron-right" : "chevron-left"
        text: root.details.reply ? qsTr("Previous version") : qsTr("Previous version of the message")
        enabled: root.details.version > 1
        onClicked: root.transcript.showVersion(root.details.message, -1)
    }
    PlainText {
        text: qsTr("%1 / %2").arg(root.details.version).arg(root.details.versions)
        font: Theme.small
        color: Theme.secondary
    }
    IconButton {
        symbol: root.LayoutMirroring.enabled ? "chevron-left" : "chevron-right"
        text: root.details.reply ? qsTr("Next version") : qsTr("Next version of the message")
        enabled: root.details.version < root.details.versions
        onClicked: root.transcript.showVersion(root.details.message, 1)
    }
}
