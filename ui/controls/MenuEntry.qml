import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

MenuItem {
    id: root

    property string symbol
    property string aside // such as its shortcut

    signal picked // once the menu has closed, and given up the keyboard

    implicitHeight: Theme.controlHeight
    padding: 0
    leftPadding: 10
    rightPadding: 10
    opacity: enabled ? 1 : 0.45
    indicator: null
    arrow: null
    onTriggered: closing.start()
    Accessible.role: Accessible.MenuItem
    Accessible.name: text
    Accessible.onPressAction: clicked()

    Timer { id: closing; interval: 0; onTriggered: root.picked() }

    contentItem: RowLayout {
        spacing: 8

        Icon { name: root.symbol; color: Theme.secondary }
        PlainText {
            Layout.fillWidth: true
            text: root.text
            Accessible.ignored: true
        }
        PlainText {
            text: root.aside
            font: Theme.caption
            color: Theme.secondary
            Accessible.ignored: true
        }
        Icon {
            visible: root.subMenu !== null
            name: root.mirrored ? "chevron-left" : "chevron-right"
            color: Theme.secondary
        }
    }
    background: Rectangle {
        radius: Theme.controlRadius
        color: root.highlighted ? Theme.tint : "transparent"

        FocusRing { visible: root.visualFocus }
    }
}
