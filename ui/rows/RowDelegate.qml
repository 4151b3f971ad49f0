pragma ComponentBehavior: Bound
import QtQuick
import Dray

// One row of the transcript, in the conversation's column.
Item {
    id: root

    required property transcriptRow entry
    required property int index
    required property Session session
    required property SelectionArea area
    required property real columnWidth
    property bool pointedAt: false
    property bool marked: false

    readonly property int kind: entry.kind
    readonly property int gap: {
        if (entry.first)
            return 16;
        switch (kind) {
        case Transcript.TableRow: return 0;
        case Transcript.Code: return entry.opensCode ? 12 : 0;
        case Transcript.QuestionActions:
        case Transcript.Thoughts: return 4;
        case Transcript.Heading:
        case Transcript.Horizon:
        case Transcript.Rule: return 18;
        case Transcript.User:
        case Transcript.Documents:
        case Transcript.Footer: return 8;
        default: return entry.marker ? 6 : 12;
        }
    }

    signal foldToggled

    height: gap + body.height

    When {
        holds: root.marked && root.kind !== Transcript.Editor
        Rectangle {
            x: frame.x - 10
            y: root.gap - 6
            z: 1
            width: frame.width + 20
            height: body.height + 12
            radius: Theme.controlRadius
            color: Theme.mark
            Accessible.role: Accessible.Indicator
            Accessible.name: qsTr("Found here")
        }
    }

    BlockFrame {
        id: frame
        x: Math.round((root.width - width) / 2)
        width: Math.floor(root.columnWidth)
        height: root.height
        entry: root.entry
        gap: root.gap
    }

    // Of these, only the one for its kind is made.
    Item {
        id: body
        x: frame.x + (frame.mirrored ? 0 : frame.inset)
        y: root.gap
        width: frame.width - frame.inset
        height: childrenRect.height

        When {
            holds: root.kind === Transcript.Paragraph || root.kind === Transcript.Heading
            RowText {
                readonly property font face: root.entry.level > 0 ? Theme.heading(root.entry.level) : Theme.body

                width: body.width
                selection: root.area
                row: root.index
                spans: root.entry.spans
                font: face
                lineHeight: Math.round(Theme.bodyLine * face.pixelSize / Theme.body.pixelSize)
                color: root.entry.quoteDepth > 0 ? Theme.secondary : Theme.text
                onBaselineOffsetChanged: frame.firstBaseline = baselineOffset
                Accessible.role: root.entry.level > 0 ? Accessible.Heading : Accessible.Paragraph
            }
        }
        When {
            holds: root.kind === Transcript.User
            UserBubble { width: body.width; entry: root.entry; selection: root.area; row: root.index }
        }
        When {
            holds: root.kind === Transcript.Thoughts
            RowText {
                x: Theme.indent
                width: body.width - x
                selection: root.area
                row: root.index
                spans: root.entry.spans
                font: Theme.small
                lineHeight: Theme.smallLine
                color: Theme.secondary

                Rectangle { x: 7 - parent.x; width: 2; height: parent.height; color: Theme.hairline }
            }
        }
        When {
            holds: root.kind === Transcript.Code
            CodeBlock { width: body.width; entry: root.entry; selection: root.area; row: root.index }
        }
        When {
            holds: root.kind === Transcript.TableHead || root.kind === Transcript.TableRow
            TableLine { width: body.width; entry: root.entry; selection: root.area; row: root.index }
        }
        When {
            holds: root.kind === Transcript.Rule
            Rectangle { width: body.width; height: 1; color: Theme.hairline; Accessible.role: Accessible.Separator }
        }
        When {
            holds: root.kind === Transcript.Horizon
            HorizonLine { width: body.width }
        }
        When {
            holds: root.kind > Transcript.Horizon
            MessageRow {
                width: body.width
                entry: root.entry
                session: root.session
                pointedAt: root.pointedAt
                onFoldToggled: root.foldToggled()
            }
        }
    }
}
