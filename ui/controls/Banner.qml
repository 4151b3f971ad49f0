import QtQuick
import QtQuick.Layouts
import Dray

// What went wrong, with a button that mends it. A notice is only worth knowing.
Rectangle {
    id: root

    required property string message
    property string remedy
    property string alternative
    property bool dismissible: false
    property bool notice: false
    property bool compact: false

    signal remedied
    signal alternativeTaken
    signal dismissed

    implicitHeight: layout.implicitHeight + 20
    radius: Theme.controlRadius + 2
    color: notice ? Theme.tint : Theme.dangerTint
    border.color: notice ? Theme.hairline : Qt.alpha(Theme.danger, 0.25)
    Accessible.role: Accessible.AlertMessage
    Accessible.name: message

    RowLayout {
        id: layout
        x: 14
        y: 10
        width: root.width - 24
        spacing: 10

        Icon {
            Layout.alignment: root.compact ? Qt.AlignTop : Qt.AlignVCenter
            Layout.topMargin: root.compact ? 1 : 0
            name: root.notice ? "info" : "alert"
            color: root.notice ? Theme.secondary : Theme.danger
        }
        Prose {
            Layout.fillWidth: true
            spans: root.message
            font: root.compact ? Theme.caption : Theme.small
            lineHeight: root.compact ? Theme.captionLine : Theme.smallLine
        }
        TextButton {
            visible: root.remedy !== ""
            text: root.remedy
            onClicked: root.remedied()
        }
        TextButton {
            Layout.maximumWidth: root.width / 3
            visible: root.alternative !== ""
            text: root.alternative
            onClicked: root.alternativeTaken()
        }
        IconButton {
            visible: root.dismissible
            symbol: "close"
            text: qsTr("Dismiss")
            onClicked: root.dismissed()
        }
    }
}
