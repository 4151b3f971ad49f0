pragma ComponentBehavior: Bound
import QtQuick
import Dray

// What stands before a Markdown block: the bars of its quotes and the marker of its list item.
Item {
    id: root

    required property transcriptRow entry
    required property int gap
    property real firstBaseline: Math.round(0.75 * Theme.bodyLine)
    readonly property int quotes: Math.min(entry.quoteDepth, 4)
    readonly property int inset: quotes * 16 + Math.min(entry.listDepth, 8) * Theme.indent
    readonly property bool mirrored: inset > 0 && entry.rightToLeft

    Repeater {
        model: root.quotes

        Rectangle {
            required property int index

            x: root.mirrored ? root.width - index * 16 - width : index * 16
            y: index < root.entry.quotesAbove ? 0 : root.gap
            width: 3
            height: root.height - y
            color: Theme.outline
        }
    }

    When {
        holds: root.entry.marker !== ""

        PlainText {
            x: Math.round(root.mirrored ? root.width - root.inset + 8 : root.inset - width - 8)
            y: Math.round(root.gap + root.firstBaseline - baselineOffset)
            text: (root.mirrored ? "\u200f" : "") + root.entry.marker
            font: Theme.body
            color: Theme.secondary
        }
    }
}
