pragma ComponentBehavior: Bound
import QtQuick
import Dray

// The conversation. It follows a growing reply for as long as the user leaves it at the bottom.
ScrollList {
    id: root

    required property Session session
    required property real columnWidth
    property bool following: true
    property string pointedMessage
    property int markedRow: -1

    function follow(): void {
        following = true;
        keepUp();
    }

    function keepUp(): void {
        if (following)
            positionViewAtEnd();
    }

    model: session.transcript
    cacheBuffer: 600
    onScrolledByUser: following = originY + contentHeight - contentY - height < 8
    onContentHeightChanged: soon.start()
    onHeightChanged: soon.start()
    onCountChanged: soon.start()
    Accessible.role: Accessible.List
    Accessible.name: qsTr("Conversation")

    delegate: RowDelegate {
        id: row
        width: root.width
        session: root.session
        area: selection
        opacity: index < root.session.transcript.unseenRows ? 0.55 : 1
        pointedAt: root.pointedMessage === entry.message
        marked: marking.running && index === root.markedRow
        columnWidth: root.columnWidth
        onFoldToggled: {
            // A finished fold opens downwards, under the pointer.
            root.following = root.following && root.session.busy;
            root.session.transcript.toggleReasoning(entry.message);
        }

        HoverHandler {
            onHoveredChanged: {
                if (hovered)
                    root.pointedMessage = row.entry.message;
            }
        }
    }

    HoverHandler {
        parent: root
        onHoveredChanged: {
            if (!hovered)
                root.pointedMessage = "";
        }
    }

    SelectionLayer {
        id: selection
        parent: root.contentItem
        y: root.contentY
        width: root.width
        height: root.height
        model: root.session.transcript
        viewport: root
        activeFocusOnTab: true
        onDragged: root.following = root.following && !root.session.busy
        onScrollRequested: pixels => root.scrollBy(pixels)
        Accessible.role: Accessible.Document
        Accessible.name: qsTr("Text of the conversation")

        FocusRing { anchors.margins: 2; visible: selection.visualFocus }
    }

    // Waits for the rows to be laid out.
    Timer { id: soon; interval: 0; onTriggered: root.keepUp() }

    Connections {
        target: root.session
        function onConversationChanged(): void { root.follow(); }
        function onSent(): void { root.follow(); }
    }

    Connections {
        target: root.session.transcript

        function onRevealed(row: int): void {
            root.following = false;
            root.markedRow = row;
            root.positionViewAtIndex(row, ListView.Center);
            marking.restart();
        }
        function onRowsInserted(parent: var, first: int, last: int): void {
            if (first <= root.markedRow)
                root.markedRow += last - first + 1;
        }
        // Changes that still waited would make the view build the new editor twice, and lose its focus.
        function onEditingChanged(): void { root.forceLayout(); }
        function onModelReset(): void { marking.stop(); }
    }

    Timer { id: marking; interval: 2 * Theme.confirmation }

    Command {
        name: qsTr("Scroll up")
        sequence: "PgUp"
        enabled: root.visible
        onActivated: root.scrollBy(-0.85 * root.height)
    }
    Command {
        name: qsTr("Scroll down")
        sequence: "PgDown"
        enabled: root.visible
        onActivated: root.scrollBy(0.85 * root.height)
    }
    Command { name: qsTr("Select the conversation, once it has the focus"); sequence: "Ctrl+A"; enabled: false }
    Command { name: qsTr("Copy the selection"); sequence: "Ctrl+C"; enabled: false }

    Rectangle {
        parent: root
        anchors.horizontalCenter: parent.horizontalCenter
        anchors.bottom: parent.bottom
        anchors.bottomMargin: 12
        width: Theme.controlHeight
        height: width
        visible: !root.following && !root.atYEnd
        radius: Theme.controlRadius
        color: Theme.card
        border.color: Theme.outline

        IconButton {
            anchors.fill: parent
            symbol: "arrow-down"
            text: qsTr("Jump to the end")
            onClicked: root.follow()
        }
    }
}
