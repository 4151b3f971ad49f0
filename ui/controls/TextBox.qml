import QtQuick
import Dray

// A field of several lines.
Rectangle {
    id: root

    required property string name
    required property string value
    property int minimumHeight: 0
    property alias maximumLines: input.maximumLines
    property alias placeholder: input.placeholder
    property alias font: input.font

    signal edited(string text)

    implicitHeight: Math.max(minimumHeight, input.implicitHeight + 16)
    radius: Theme.controlRadius
    color: Theme.card
    border.color: input.focused ? Theme.accent : Theme.outline

    WritingArea {
        id: input
        anchors.fill: parent
        anchors.margins: 8
        anchors.leftMargin: 10
        anchors.rightMargin: 2
        name: root.name
        font: Theme.label
        text: root.value
        onTextChanged: {
            if (text !== root.value)
                root.edited(text);
        }
    }
}
