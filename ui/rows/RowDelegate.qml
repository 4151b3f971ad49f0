pragma ComponentBehavior: Bound
import QtQuick
import Dray

// One row of the transcript, in the conversation's column.
Item {
    id: root

    required property transcriptRow entry
    required property Session session
    required property real columnWidth

    readonly property int kind: entry.kind
    readonly property int gap: {
        if (entry.first)
            return 16;
        switch (kind) {
        case Transcript.TableRow: return 0;
        case Transcript.Heading:
        case Transcript.Rule: return 18;
        case Transcript.User:
        case Transcript.Footer: return 8;
        default: return entry.marker ? 6 : 12;
        }
    }

    signal foldToggled

    height: gap + body.height

    BlockFrame {
        id: frame
        x: Math.round((root.width - width) / 2)
        width: root.columnWidth
        height: root.height
        entry: root.entry
        gap: root.gap
    }

    // Of these, only the one for its kind is made.
    Item {
        id: body
        x: frame.x + frame.inset
        y: root.gap
        width: frame.width - frame.inset
        height: childrenRect.height

        When {
            holds: root.kind === Transcript.Paragraph || root.kind === Transcript.Heading
            Prose {
                width: body.width
                spans: root.entry.spans
                font: root.entry.level > 0 ? Theme.heading(root.entry.level) : Theme.body
                lineHeight: Math.round(Theme.bodyLine * font.pixelSize / Theme.body.pixelSize)
                color: root.entry.quoteDepth > 0 ? Theme.secondary : Theme.text
            }
        }
        When {
            holds: root.kind === Transcript.User
            UserBubble { width: body.width; entry: root.entry }
        }
        When {
            holds: root.kind === Transcript.Pictures
            SentPictures {
                width: body.width
                pictures: root.entry.pictures
                onOpened: index => root.session.viewRequested(pictures, index)
            }
        }
        When {
            holds: root.kind === Transcript.Reasoning
            ReasoningFold {
                width: body.width
                entry: root.entry
                onToggled: root.foldToggled()
            }
        }
        When {
            holds: root.kind === Transcript.Code
            CodeBlock {
                width: body.width
                entry: root.entry
                onCopied: root.session.copy(root.entry.text)
            }
        }
        When {
            holds: root.kind === Transcript.TableHead || root.kind === Transcript.TableRow
            TableLine { width: body.width; entry: root.entry }
        }
        When {
            holds: root.kind === Transcript.Rule
            Rectangle { width: body.width; height: 1; color: Theme.hairline }
        }
        When {
            holds: root.kind === Transcript.Waiting
            WaitLine {
                width: Math.min(420, body.width)
                title: root.entry.title
                detail: root.entry.detail
                timeLeft: root.entry.aside
                fraction: root.entry.fraction
            }
        }
        When {
            holds: root.kind === Transcript.Failure
            Banner {
                width: body.width
                message: root.entry.title
                remedy: root.entry.detail
                onRemedied: root.session.remedyReply(root.entry.message)
            }
        }
        When {
            holds: root.kind === Transcript.Footer
            ReplyFooter { width: body.width; entry: root.entry; session: root.session }
        }
    }
}
