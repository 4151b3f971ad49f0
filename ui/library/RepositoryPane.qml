pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// A model on the Hub: its sizes, judged for this machine, and its card.
DetailPane {
    id: root

    required property Session session
    readonly property Repository repository: session.repository

    signal downloadsRequested

    Connections {
        target: root.repository
        function onOpened(): void { root.scrollTo(0); }
        function onDownloadsNeeded(): void { root.downloadsRequested(); }
    }

    // A long card is laid out a few blocks a frame, and only as far as it is read.
    Timer {
        interval: 16
        repeat: true
        running: root.visible && root.repository.card.more && root.contentHeight < root.contentY + 2 * root.height
        onTriggered: root.repository.card.showMore()
    }

    ColumnLayout {
        width: root.columnWidth
        height: root.height * 0.8
        visible: root.repository.name === ""
        spacing: 12

        Item { Layout.fillHeight: true }
        PlainText { Layout.alignment: Qt.AlignHCenter; text: qsTr("Find a model"); font: Theme.display }
        Caption {
            text: qsTr("Open one to see how each of its sizes would run here, before you download it.\n%1").arg(root.session.models.machine)
            font: Theme.small
            lineHeight: 1.4
            horizontalAlignment: Text.AlignHCenter
        }
        TextButton {
            Layout.alignment: Qt.AlignHCenter
            visible: root.session.discover.best.name !== ""
            text: qsTr("Start with %1").arg(root.session.discover.best.title)
            fill: Theme.accent
            onClicked: root.repository.open(root.session.discover.best.name)
        }
        Item { Layout.fillHeight: true }
    }
    RowLayout {
        width: root.columnWidth
        visible: root.repository.name !== ""

        Caption { text: root.repository.facts; font: Theme.small }
        IconButton {
            visible: root.repository.url !== ""
            symbol: "external"
            text: qsTr("Open its page in the browser")
            onClicked: Qt.openUrlExternally(root.repository.url)
        }
    }
    Banner {
        width: root.columnWidth
        visible: message !== ""
        message: root.repository.problem
        remedy: qsTr("Try again")
        onRemedied: root.repository.reload()
    }
    Banner {
        width: root.columnWidth
        visible: root.repository.gated
        notice: true
        message: qsTr("This model is gated. Accept its terms on its page, and give Dray a token of that account.")
        remedy: qsTr("Enter a token")
        onRemedied: root.session.tokenNeeded()
    }
    Banner {
        width: root.columnWidth
        visible: root.repository.vision
        notice: true
        message: qsTr("This model has vision. Dray shows pictures to SmolVLM and Kimi K2.5; other models chat in text.")
    }
    RowLayout {
        width: root.columnWidth
        height: 28
        visible: root.repository.offers.count > 0
        spacing: 6

        PlainText { Layout.fillWidth: true; text: qsTr("Choose a size"); font: Theme.strong }
        Row {
            spacing: 14

            Repeater {
                model: [qsTr("Graphics card"), qsTr("Memory"), qsTr("Disk")]

                PlainText {
                    id: key

                    required property int index
                    required property string modelData

                    leftPadding: 14
                    text: modelData
                    font: Theme.small
                    color: Theme.secondary

                    Rectangle { y: (key.height - 8) / 2; width: 8; height: 8; radius: 2; color: Theme.tier(key.index) }
                }
            }
        }
    }
    Column {
        spacing: 8

        Repeater {
            model: root.repository.offers

            OfferRow {
                width: root.columnWidth
                onTriggered: root.repository.act(entry.name)
            }
        }
    }
    TextButton {
        x: -leftPadding
        visible: root.repository.hiddenOffers > 0
        framed: false
        symbol: "chevron-down"
        text: qsTr("Show all sizes")
        aside: qsTr("%1 more").arg(root.repository.hiddenOffers)
        font: Theme.small
        onClicked: root.repository.showAll()
    }
    Column {
        visible: blocks.count > 0
        topPadding: 12

        Hairline { width: root.columnWidth }
        PlainText { topPadding: 20; text: qsTr("About this model"); font: Theme.strong }
        SelectionLayer {
            id: selection
            width: root.columnWidth
            height: card.height
            model: root.repository.card
            viewport: root
            onScrollRequested: pixels => root.scrollTo(root.contentY + pixels)

            Column {
                id: card

                Repeater {
                    id: blocks
                    model: root.repository.card

                    RowDelegate {
                        width: root.columnWidth
                        session: root.session
                        area: selection
                        columnWidth: root.columnWidth
                    }
                }
            }
        }
    }
}
