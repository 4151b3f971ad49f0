import QtQuick
import Dray

// Drags a chat to another row. It lies over the list, since the chat's own row may scroll away.
Item {
    id: root

    required property ScrollList list
    property string conversation // that is being dragged
    property string title
    property point place
    readonly property int edge: 28 // within this of an end, the list scrolls
    readonly property int target: {
        const inside = place.x >= 0 && place.x < width && place.y >= 0 && place.y < height;
        return conversation !== "" && inside ? list.indexAt(place.x, place.y + list.contentY) : -1;
    }

    signal dropped(string conversation, int row)

    DragHandler {
        parent: root.list // above the rows, it would keep their clicks from them
        target: null
        acceptedDevices: PointerDevice.Mouse | PointerDevice.TouchPad
        dragThreshold: 6 // before the list takes it for a flick
        grabPermissions: PointerHandler.CanTakeOverFromItems
        enabled: !(root.list.currentItem as ChatRow)?.renaming
        onCentroidChanged: {
            if (active)
                root.place = centroid.position;
        }
        onActiveChanged: {
            if (active) {
                const row = root.list.itemAt(centroid.pressPosition.x, centroid.pressPosition.y + root.list.contentY) as ChatRow;
                root.place = centroid.position;
                root.title = row?.title ?? "";
                root.conversation = row?.conversation ?? "";
                return;
            }
            if (root.target >= 0)
                root.dropped(root.conversation, root.target);
            root.conversation = "";
        }
    }

    Timer {
        interval: 16
        repeat: true
        running: root.conversation !== "" && (root.place.y < root.edge || root.place.y > root.height - root.edge)
        onTriggered: root.list.scrollBy(root.place.y < root.edge ? root.place.y - root.edge : root.place.y - root.height + root.edge)
    }

    Rectangle {
        x: Math.max(0, Math.min(root.place.x + 12, root.width - width))
        y: root.place.y + 12
        width: Math.min(label.implicitWidth + 20, 160)
        height: 28
        visible: root.conversation !== ""
        radius: Theme.controlRadius
        color: Theme.card
        border.color: Theme.outline

        PlainText {
            id: label
            anchors.fill: parent
            leftPadding: 10
            text: root.title
            font: Theme.small
            Accessible.ignored: true
        }
    }
}
