import QtQuick
import QtQuick.Controls.Basic
import Dray

// A row of one of the sidebar's lists. It has the keyboard while it is the list's current item.
AbstractButton {
    id: root

    property bool selected: false
    property bool ringed: activeFocus
    readonly property bool pointedAt: pointer.hovered

    width: ListView.view?.width ?? 0
    leftPadding: 20
    rightPadding: 20
    focusPolicy: Qt.NoFocus
    Keys.onReturnPressed: clicked()
    Keys.onEnterPressed: clicked()
    Accessible.role: Accessible.ListItem
    Accessible.name: text
    Accessible.focusable: true
    Accessible.selectable: true
    Accessible.selected: selected
    Accessible.onPressAction: clicked()

    background: Item {
        Rectangle {
            anchors.fill: parent
            anchors.leftMargin: 10
            anchors.rightMargin: 10
            radius: Theme.controlRadius
            color: root.selected ? Theme.tint : root.pointedAt ? Theme.hover : "transparent"

            FocusRing { visible: root.ringed }
        }
    }

    HoverHandler { id: pointer }
}
