import QtQuick
import Dray

// The column under the library's title. No Layout, as those of Qt 6.4 can touch a row that is gone.
ScrollPane {
    id: root

    default property alias rows: column.data
    readonly property real columnWidth: Math.min(Theme.columnWidth + 120, width - 2 * inset)
    readonly property int inset: 32

    anchors.fill: parent
    anchors.topMargin: Theme.barHeight
    contentHeight: column.height + 32

    Shortcut { sequence: "PgUp"; enabled: root.visible; onActivated: root.scrollTo(root.contentY - 0.85 * root.height) }
    Shortcut { sequence: "PgDown"; enabled: root.visible; onActivated: root.scrollTo(root.contentY + 0.85 * root.height) }

    Column {
        id: column
        x: root.inset
        width: root.columnWidth
        spacing: 12
    }
}
