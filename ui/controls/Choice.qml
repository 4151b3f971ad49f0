pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Controls.Basic
import Dray

// One of several choices, from a menu. It shows `place`, and only asks for another.
TextButton {
    id: root

    required property string title
    required property var labels
    required property int place
    property bool upwards: false

    signal picked(int place)

    text: labels[place] ?? ""
    leftPadding: mirrored ? 28 : 12
    rightPadding: mirrored ? 12 : 28
    onClicked: menu.visible ? menu.close() : menu.open()
    Accessible.role: Accessible.ComboBox
    Accessible.name: title
    Accessible.description: text

    Icon {
        anchors.right: parent.right
        anchors.rightMargin: 8
        anchors.verticalCenter: parent.verticalCenter
        name: "chevron-down"
        color: Theme.secondary
    }

    Panel {
        id: menu
        y: root.upwards ? -height - 4 : root.height + 4
        width: Math.max(root.width, 180)
        padding: 6
        closePolicy: Popup.CloseOnEscape | Popup.CloseOnPressOutsideParent
        onOpened: options.itemAt(Math.max(0, root.place))?.forceActiveFocus(root.focusReason)

        Column {
            Repeater {
                id: options
                model: root.labels.length

                TextButton {
                    required property int index

                    width: menu.availableWidth
                    framed: false
                    text: root.labels[index] ?? ""
                    checked: index === root.place
                    onClicked: {
                        menu.close();
                        root.picked(index);
                    }
                    Keys.onReturnPressed: clicked()
                    Keys.onUpPressed: options.itemAt(index - 1)?.forceActiveFocus(Qt.TabFocusReason)
                    Keys.onDownPressed: options.itemAt(index + 1)?.forceActiveFocus(Qt.TabFocusReason)
                    Accessible.role: Accessible.MenuItem
                    Accessible.name: qsTr("%1: %2").arg(root.title).arg(text)
                }
            }
        }
    }
}
