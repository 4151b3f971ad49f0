import QtQuick
import QtQuick.Controls.Basic
import Dray

// A slider over `steps` places, from 0. It shows `place`, and only asks for another.
Slider {
    id: root

    required property int steps
    required property int place

    signal picked(int place)

    implicitHeight: 24
    padding: 0
    to: Math.max(1, steps - 1)
    stepSize: 1
    snapMode: Slider.SnapAlways
    value: steps > 1 ? place : 1
    enabled: steps > 1
    opacity: enabled ? 1 : 0.45
    hoverEnabled: true
    onMoved: picked(Math.round(value))
    Keys.onPressed: event => {
        event.accepted = event.key === Qt.Key_Home || event.key === Qt.Key_End;
        if (event.accepted)
            picked(event.key === Qt.Key_Home ? 0 : steps - 1);
    }

    background: Rectangle {
        y: (root.height - height) / 2
        width: root.width
        height: 4
        radius: 2
        color: Theme.track

        Rectangle {
            width: root.handle.x + root.handle.width / 2
            height: parent.height
            radius: parent.radius
            color: Theme.accent
        }
    }
    handle: Rectangle {
        x: Math.round(root.visualPosition * (root.width - width))
        y: (root.height - height) / 2
        width: 16
        height: 16
        radius: 8
        color: Theme.knob
        border.color: root.hovered || root.pressed ? Theme.accent : Theme.knobEdge

        FocusRing {
            anchors.margins: -4
            radius: height / 2
            visible: root.visualFocus
        }
    }
}
