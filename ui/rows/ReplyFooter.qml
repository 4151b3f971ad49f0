pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// Under a reply: its versions, what can be done with it, and how it went.
Column {
    id: root

    required property messageEntry details
    required property Session session
    required property bool pointedAt

    spacing: 8

    When {
        holds: root.details.failure === "" && root.details.offers.length > 0

        OfferBanner {
            width: root.width
            notice: true
            message: qsTr("The reply stopped here, because the context was full.")
            offers: root.details.offers
            onTaken: offer => root.session.remedies.remedyReply(root.details.message, offer)
        }
    }
    RowLayout {
        width: root.width
        spacing: 2

        VersionArrows {
            id: arrows
            Layout.fillWidth: false
            Layout.leftMargin: -6
            details: root.details
            transcript: root.session.transcript
        }
        MessageActions {
            Layout.leftMargin: arrows.visible ? 0 : -6
            details: root.details
            session: root.session
            pointedAt: root.pointedAt
        }
        PlainText {
            Layout.fillWidth: true
            Layout.leftMargin: 8
            horizontalAlignment: Text.AlignRight
            text: root.details.statistics
            wrapMode: Text.Wrap
            maximumLineCount: 3
            font: Theme.caption
            color: Theme.secondary
        }
    }
}
