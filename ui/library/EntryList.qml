pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

// Models under headings. It is one stop for Tab: the arrows move in it, and Enter or Space opens.
ScrollList {
    id: root

    required property string selected

    signal picked(string name)

    activeFocusOnTab: count > 0 || activeFocus
    keyNavigationEnabled: true
    highlightMoveDuration: 0
    onActiveFocusChanged: {
        if (activeFocus && currentIndex < 0)
            currentIndex = 0;
    }
    Accessible.role: Accessible.List

    delegate: Item {
        id: row

        required property int index
        required property modelEntry entry

        width: root.width
        height: button.y + button.height + 2
        Keys.onReturnPressed: root.picked(entry.name)
        Keys.onEnterPressed: root.picked(entry.name)
        Keys.onSpacePressed: root.picked(entry.name)
        Accessible.role: Accessible.ListItem
        Accessible.name: qsTr("Open %1").arg(entry.title)
        Accessible.description: entry.detail
        Accessible.selected: button.checked
        Accessible.onPressAction: root.picked(entry.name)

        PlainText {
            id: heading
            x: 26
            height: 36
            visible: text !== ""
            bottomPadding: 6
            verticalAlignment: Text.AlignBottom
            text: row.entry.heading
            font: Theme.section
            color: Theme.secondary
        }
        AbstractButton {
            id: button
            x: 16
            y: heading.text === "" ? 0 : heading.height
            width: row.width - 32
            height: 56
            padding: 10
            checked: row.entry.name === root.selected
            hoverEnabled: true
            focusPolicy: Qt.NoFocus
            onClicked: {
                root.currentIndex = row.index;
                root.picked(row.entry.name);
            }
            Accessible.ignored: true

            contentItem: GridLayout {
                columns: 2
                rowSpacing: 2

                PlainText {
                    Layout.fillWidth: true
                    text: row.entry.title
                    font: Theme.strong
                }
                PlainText {
                    text: row.entry.badge || row.entry.size
                    font: row.entry.badge ? Theme.section : Theme.caption
                    color: row.entry.badge ? Theme.accent : Theme.secondary
                }
                PlainText {
                    Layout.fillWidth: true
                    Layout.columnSpan: 2
                    text: row.entry.detail
                    font: Theme.caption
                    color: row.entry.usable ? Theme.secondary : Theme.danger
                }
            }
            background: Rectangle {
                radius: Theme.controlRadius
                color: button.checked ? Theme.tint : button.hovered ? Theme.hover : "transparent"

                FocusRing { visible: row.activeFocus }
            }
        }
    }
}
