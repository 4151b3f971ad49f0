pragma ComponentBehavior: Bound
import QtQuick
import Dray

// A SelectionArea that shows where the link under the pointer leads.
SelectionArea {
    id: root

    When {
        holds: root.hoveredLink !== ""

        Item {
            x: root.hoveredAt.x
            y: root.hoveredAt.y - 8
            height: 16

            Hint { visible: true; delay: 0; text: root.hoveredLink }
        }
    }
}
