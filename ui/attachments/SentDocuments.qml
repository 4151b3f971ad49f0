pragma ComponentBehavior: Bound
import QtQuick
import Dray

// A message's documents, against the same edge as its bubble.
Item {
    id: root

    required property var documents
    readonly property int chipWidth: 232

    signal opened(int index)

    implicitHeight: grid.height

    Grid {
        id: grid
        anchors.right: parent.right
        columns: Math.max(1, Math.floor(root.width * 0.85 / (root.chipWidth + spacing)))
        spacing: 8

        Repeater {
            model: root.documents

            AttachmentChip {
                required property int index
                required property var modelData

                width: root.chipWidth
                entry: modelData
                removable: false
                onOpened: root.opened(index)
            }
        }
    }
}
