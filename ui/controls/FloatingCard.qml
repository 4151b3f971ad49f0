import QtQuick
import Dray

// The ground of whatever floats over the window.
Rectangle {
    radius: Theme.cardRadius
    color: Theme.card
    border.color: Theme.hairline

    // A soft shadow, made of rings so that it needs no shader.
    Repeater {
        model: 4

        Rectangle {
            required property int index

            z: -1
            anchors.fill: parent
            anchors.margins: -2 * (index + 1)
            anchors.topMargin: -index
            radius: Theme.cardRadius + 2 * (index + 1)
            color: Theme.shadow
        }
    }
}
