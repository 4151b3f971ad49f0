import QtQuick
import Dray

// A list in the sidebar: one stop for Tab, with the arrows, Home and End inside it.
ScrollList {
    id: root

    property string absence // said in place of the rows

    function focusRow(row: int): void {
        if (count === 0)
            return;
        currentIndex = Math.max(0, Math.min(row, count - 1));
        positionViewAtIndex(currentIndex, ListView.Contain);
        forceActiveFocus();
    }

    spacing: 2
    activeFocusOnTab: count > 0 || activeFocus
    highlightFollowsCurrentItem: false
    keyNavigationEnabled: false
    onActiveFocusChanged: {
        if (activeFocus && currentIndex < 0)
            focusRow(0);
    }
    Keys.onShortcutOverride: event => event.accepted = [Qt.Key_Escape, Qt.Key_PageUp, Qt.Key_PageDown].includes(event.key)
    Keys.onPressed: event => {
        const rows = {
            [Qt.Key_Up]: currentIndex - 1, [Qt.Key_Down]: currentIndex + 1,
            [Qt.Key_PageUp]: currentIndex - 10, [Qt.Key_PageDown]: currentIndex + 10,
            [Qt.Key_Home]: 0, [Qt.Key_End]: count - 1
        };
        event.accepted = event.key in rows;
        if (event.accepted)
            focusRow(rows[event.key]);
    }
    Accessible.role: Accessible.List

    PlainText {
        parent: root
        x: 20
        y: root.count === 0 ? 18 : root.contentHeight
        width: root.width - 40
        visible: text !== ""
        text: root.absence
        font: Theme.small
        color: Theme.secondary
        wrapMode: Text.Wrap
    }
}
