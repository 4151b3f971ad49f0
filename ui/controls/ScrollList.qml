import QtQuick
import QtQuick.Controls.Basic
import Dray

// A list whose wheel moves by fixed steps, as on the rest of the desktop, and that tells the user's scrolling apart.
ListView {
    id: root

    signal scrolledByUser

    function scrollBy(pixels: real): void {
        cancelFlick();
        contentY = Math.max(originY, Math.min(contentY + pixels, originY + contentHeight - height));
        scrolledByUser();
    }

    clip: true
    currentIndex: -1
    pixelAligned: true
    boundsBehavior: Flickable.StopAtBounds
    onContentYChanged: {
        if (moving || bar.pressed)
            scrolledByUser();
    }

    // Qt 6.4 cannot make these two in a file whose components are bound.
    footer: Item { height: 16 }
    section.delegate: PlainText {
        width: parent?.width ?? 0
        leftPadding: 20
        rightPadding: 20
        topPadding: 18
        bottomPadding: 6
        // As a required property, Qt 6.4 would leave it stale in a heading that it reuses.
        text: section // qmllint disable unqualified
        font: Theme.section
        color: Theme.secondary
        horizontalAlignment: Text.AlignLeft
    }

    ScrollBar.vertical: ThinScrollBar {
        id: bar
        opacity: pointer.hovered || active ? 1 : 0
    }

    HoverHandler { id: pointer; parent: root }

    Item {
        parent: root
        anchors.fill: parent

        WheelHandler {
            acceptedDevices: PointerDevice.Mouse | PointerDevice.TouchPad
            onWheel: event => root.scrollBy(-(event.pixelDelta.y || event.angleDelta.y / 120 * Theme.wheelStep))
        }
    }
}
