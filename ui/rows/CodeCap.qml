import QtQuick
import Dray

// The rounded top or bottom of a code block's frame.
Item {
    id: root

    required property bool upper

    height: 10
    clip: true

    Rectangle {
        y: root.upper ? 0 : -2 * root.height
        width: root.width
        height: 3 * root.height
        radius: root.height
        color: Theme.sidebar
        border.color: Theme.hairline
    }
}
