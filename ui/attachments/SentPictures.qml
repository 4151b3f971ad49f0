pragma ComponentBehavior: Bound
import QtQuick
import Dray

// A message's pictures, against the right edge. One alone keeps its shape, within reason.
Item {
    id: root

    required property var pictures
    readonly property int side: 112

    signal opened(int index)

    function sizeOf(picture: attachmentEntry): size {
        if (pictures.length > 1)
            return Qt.size(side, side);
        const scale = Math.min(1, 300 / picture.width, 220 / picture.height);
        return Qt.size(Math.max(56, Math.round(scale * picture.width)), Math.max(56, Math.round(scale * picture.height)));
    }

    implicitHeight: grid.height

    Grid {
        id: grid
        anchors.right: parent.right
        columns: Math.max(1, Math.min(root.pictures.length, Math.floor(root.width * 0.85 / (root.side + spacing))))
        spacing: 8

        Repeater {
            model: root.pictures

            Thumbnail {
                required property int index
                required property var modelData

                width: root.sizeOf(picture).width
                height: root.sizeOf(picture).height
                radius: Theme.cardRadius
                picture: modelData
                onClicked: root.opened(index)
            }
        }
    }
}
