import QtQuick
import Dray

Item {
    id: root

    required property transcriptRow entry
    required property SelectionArea selection
    required property int row

    implicitHeight: bubble.height

    Rectangle {
        id: bubble
        anchors.right: parent.right
        width: words.width + 32
        height: words.height + 20
        radius: Theme.cardRadius
        color: Theme.tint

        RowText {
            id: words
            x: 16
            y: 10
            maximumWidth: Math.round(root.width * 0.85) - 32
            selection: root.selection
            row: root.row
            spans: root.entry.spans
        }
    }
}
