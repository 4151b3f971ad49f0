pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// A row of a message that is not its text.
Item {
    id: root

    required property transcriptRow entry
    required property Session session
    required property bool pointedAt
    readonly property int kind: entry.kind
    readonly property string message: entry.message
    property messageEntry details: session.messages.entryOf(message)

    signal foldToggled

    function refresh(): void {
        details = session.messages.entryOf(message);
    }

    implicitHeight: childrenRect.height
    onMessageChanged: refresh()

    Connections {
        target: root.session.messages
        function onChanged(message: string): void {
            if (message === "" || message === root.message)
                root.refresh();
        }
    }

    When {
        holds: root.kind === Transcript.Pictures
        SentPictures {
            width: root.width
            pictures: root.details.pictures
            onOpened: index => root.session.viewRequested(pictures, index)
        }
    }
    When {
        holds: root.kind === Transcript.Documents
        SentDocuments {
            width: root.width
            documents: root.details.documents
            onOpened: index => root.session.messages.viewDocument(root.message, index)
        }
    }
    When {
        holds: root.kind === Transcript.QuestionActions
        RowLayout {
            width: root.width
            spacing: 2

            Item { Layout.fillWidth: true }
            MessageActions { details: root.details; session: root.session; pointedAt: root.pointedAt }
            VersionArrows { Layout.fillWidth: false; details: root.details; transcript: root.session.transcript }
        }
    }
    When {
        holds: root.kind === Transcript.Deleted
        DeletedLine { width: root.width; details: root.details; session: root.session }
    }
    When {
        holds: root.kind === Transcript.Editor
        MessageEditor { width: root.width; details: root.details; session: root.session }
    }
    When {
        holds: root.kind === Transcript.Reasoning
        ReasoningFold {
            width: root.width
            details: root.details
            expanded: root.entry.expanded
            onToggled: root.foldToggled()
            onHurried: root.session.messages.answerNow()
        }
    }
    When {
        holds: root.kind === Transcript.Waiting
        WaitLine {
            width: Math.min(420, root.width)
            title: root.details.waitTitle
            detail: root.details.waitDetail
            timeLeft: root.details.timeLeft
            fraction: root.details.fraction
        }
    }
    When {
        holds: root.kind === Transcript.DiskUse
        PlainText {
            width: root.width
            text: root.details.diskUse
            wrapMode: Text.Wrap
            font: Theme.caption
            color: Theme.secondary
        }
    }
    When {
        holds: root.kind === Transcript.Failure
        OfferBanner {
            width: root.width
            message: root.details.failure
            offers: root.details.offers
            onTaken: offer => root.session.remedies.remedyReply(root.message, offer)
        }
    }
    When {
        holds: root.kind === Transcript.Footer
        ReplyFooter { width: root.width; details: root.details; session: root.session; pointedAt: root.pointedAt }
    }
}
