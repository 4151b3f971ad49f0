pragma ComponentBehavior: Bound
import QtQuick
import Dray

// A text of any length, in a fixed-width font. The keys scroll it.
ScrollList {
    id: root

    required property DocumentText document

    LayoutMirroring.enabled: false
    LayoutMirroring.childrenInherit: true
    model: document.pieces
    activeFocusOnTab: true
    Keys.onPressed: event => {
        const lines = { [Qt.Key_Up]: -1, [Qt.Key_Down]: 1 }[event.key] ?? 0;
        const pages = { [Qt.Key_PageUp]: -1, [Qt.Key_PageDown]: 1 }[event.key] ?? 0;
        event.accepted = lines !== 0 || pages !== 0;
        scrollBy(lines * Theme.wheelStep + pages * 0.85 * height);
    }
    Accessible.role: Accessible.Document

    delegate: Prose {
        required property string entry

        width: root.width - 12
        spans: entry
        font: Theme.code
        lineHeight: Theme.smallLine
    }
}
