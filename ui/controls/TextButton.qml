import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

AbstractButton {
    id: root

    property string symbol
    property string aside // such as its shortcut
    property bool framed: true
    property color fill: "transparent"
    readonly property bool filled: fill.a > 0
    property color ink: filled ? Theme.accentText : Theme.text

    implicitWidth: implicitContentWidth + leftPadding + rightPadding
    implicitHeight: Theme.controlHeight
    leftPadding: framed ? 12 : 10
    rightPadding: leftPadding
    font: Theme.button
    opacity: enabled ? 1 : 0.45
    hoverEnabled: true
    focusPolicy: Qt.TabFocus
    Accessible.role: Accessible.Button
    Accessible.name: text
    Accessible.onPressAction: clicked()

    contentItem: RowLayout {
        spacing: 8

        Icon {
            visible: root.symbol !== ""
            name: root.symbol
            color: root.filled ? root.ink : Theme.secondary
        }
        PlainText {
            Layout.fillWidth: true
            text: root.text
            font: root.font
            color: root.ink
            horizontalAlignment: Text.AlignLeft
            Accessible.ignored: true
        }
        PlainText {
            visible: root.aside !== ""
            text: root.aside
            font: Theme.caption
            color: Theme.secondary
        }
    }
    background: Rectangle {
        radius: Theme.controlRadius
        color: root.checked ? Theme.tint : root.filled || !root.hovered || !root.enabled ? root.fill : Theme.hover
        opacity: root.down ? 0.75 : 1
        border.color: Theme.outline
        border.width: root.framed && !root.filled ? 1 : 0

        FocusRing {
            anchors.margins: root.filled ? -3 : 0
            visible: root.visualFocus
        }
    }
}
