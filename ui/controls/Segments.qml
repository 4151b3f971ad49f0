pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Controls.Basic
import Dray

// One of a few choices, side by side. It shows `place`, and only asks for another.
Rectangle {
    id: root

    required property string title
    required property var labels
    required property int place

    signal picked(int place)

    implicitHeight: Theme.controlHeight
    radius: Theme.controlRadius
    color: Theme.tint
    Accessible.role: Accessible.Grouping
    Accessible.name: title

    Row {
        x: 2
        y: 2

        Repeater {
            id: choices
            model: root.labels.length

            AbstractButton {
                id: choice

                required property int index

                function step(by: int): void {
                    const next = choices.itemAt(index + by);
                    if (!next)
                        return;
                    next.forceActiveFocus(Qt.TabFocusReason);
                    root.picked(index + by);
                }

                width: (root.width - 4) / choices.count
                height: root.height - 4
                text: root.labels[index] ?? ""
                checked: index === root.place
                hoverEnabled: true
                focusPolicy: Qt.TabFocus
                onClicked: root.picked(index)
                Keys.onLeftPressed: step(-1)
                Keys.onRightPressed: step(1)
                Accessible.role: Accessible.RadioButton
                Accessible.name: qsTr("%1: %2").arg(root.title).arg(text)
                Accessible.checkable: true
                Accessible.checked: checked
                Accessible.onPressAction: clicked()

                contentItem: PlainText {
                    text: choice.text
                    font: Theme.button
                    color: choice.checked || choice.hovered ? Theme.text : Theme.secondary
                    horizontalAlignment: Text.AlignHCenter
                    Accessible.ignored: true
                }
                background: Rectangle {
                    radius: Theme.controlRadius - 2
                    color: choice.checked ? Theme.raised : "transparent"
                    border.color: Theme.hairline
                    border.width: choice.checked ? 1 : 0

                    FocusRing { radius: Theme.controlRadius - 2; visible: choice.visualFocus }
                }
            }
        }
    }
}
