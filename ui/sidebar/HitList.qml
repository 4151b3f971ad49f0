pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// What a search has found.
SideList {
    id: root

    required property Session session
    readonly property ChatSearch search: session.conversations.search
    property bool opensOnAnswer: false

    signal fieldRequested

    function enter(): void {
        focusRow(0);
    }

    // Enter may come before the answer does.
    function openFirst(): void {
        opensOnAnswer = !search.answered;
        if (!search.answered || search.hits.count === 0)
            return;
        forceLayout();
        positionViewAtBeginning();
        (itemAtIndex(0) as SideRow).clicked();
    }

    model: search.hits
    absence: search.answered && count === 0 ? qsTr("No chat matches.") : ""
    Keys.onEscapePressed: fieldRequested()
    Keys.onUpPressed: currentIndex > 0 ? focusRow(currentIndex - 1) : fieldRequested()
    Accessible.name: qsTr("Matches")

    delegate: SideRow {
        id: hit

        required property int index
        required property var entry
        readonly property bool inTitle: entry.message === ""

        height: lines.implicitHeight + 16
        text: inTitle ? entry.title : qsTr("%1: %2").arg(entry.title).arg(entry.snippet)
        selected: ListView.isCurrentItem
        onClicked: {
            root.currentIndex = index;
            root.session.open(entry.conversation);
            if (!inTitle)
                root.session.transcript.reveal(entry.message, entry.match);
        }

        ColumnLayout {
            id: lines
            x: hit.leftPadding
            y: 8
            width: hit.availableWidth
            spacing: 2

            PlainText {
                Layout.fillWidth: true
                visible: !hit.inTitle
                text: hit.entry.title
                Accessible.ignored: true
            }
            PlainText {
                Layout.fillWidth: true
                text: hit.entry.marked
                textFormat: Text.StyledText
                font: hit.inTitle ? Theme.label : Theme.caption
                color: hit.inTitle ? Theme.text : Theme.secondary
                wrapMode: Text.Wrap
                maximumLineCount: 2
                Accessible.ignored: true
            }
        }
    }

    Connections {
        target: root.search
        function onChanged(): void {
            if (!root.search.answered) {
                root.opensOnAnswer = false;
                root.currentIndex = -1;
                root.positionViewAtBeginning();
            } else if (root.opensOnAnswer) {
                root.openFirst();
            }
        }
    }
}
