import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Templates as T
import Dray

// Scrolls a form by fixed steps of the wheel, and keeps the control that has the keyboard in sight.
Flickable {
    id: root

    readonly property Item focused: Window.activeFocusItem

    function scrollTo(position: real): void {
        cancelFlick();
        contentY = Math.max(0, Math.min(position, contentHeight - height));
    }

    function reveal(item: Item, margin: int): void {
        const top = item.mapToItem(contentItem, 0, 0).y;
        scrollTo(Math.min(top - margin, Math.max(contentY, top + item.height + margin - height)));
    }

    function revealFocus(): void {
        const control = focused as T.Control;
        let above = focused;
        while (above && above !== contentItem)
            above = above.parent;
        if (above && (control ? control.visualFocus : focused.height < height / 2))
            reveal(focused, 32);
    }

    clip: true
    pixelAligned: true
    flickableDirection: Flickable.VerticalFlick
    boundsBehavior: Flickable.StopAtBounds
    onFocusedChanged: soon.start()

    // The reason for a focus is known only afterwards.
    Timer { id: soon; interval: 0; onTriggered: root.revealFocus() }

    ScrollBar.vertical: ThinScrollBar {}

    Item {
        parent: root
        anchors.fill: parent

        WheelHandler {
            acceptedDevices: PointerDevice.Mouse | PointerDevice.TouchPad
            onWheel: event => root.scrollTo(root.contentY - (event.pixelDelta.y || event.angleDelta.y / 120 * Theme.wheelStep))
        }
    }
}
