pragma ComponentBehavior: Bound
import QtQuick
import Dray

// The conversation. It follows a growing reply for as long as the user leaves it at the bottom.
ScrollList {
    id: root

    required property Session session
    required property real columnWidth
    property bool following: true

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
        width: root.width
        session: root.session
        columnWidth: root.columnWidth
        onFoldToggled: {
            // A finished fold opens downwards, under the pointer.
            root.following = root.following && root.session.busy;
            root.session.transcript.toggleReasoning(entry.message);
        }
    }

    // Waits for the rows to be laid out.
    Timer { id: soon; interval: 0; onTriggered: root.keepUp() }

    Connections {
        target: root.session
        function onConversationChanged(): void { root.follow(); }
        function onSent(): void { root.follow(); }
    }

    Shortcut { sequence: "PgUp"; enabled: root.visible; onActivated: root.scrollBy(-0.85 * root.height) }
    Shortcut { sequence: "PgDown"; enabled: root.visible; onActivated: root.scrollBy(0.85 * root.height) }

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
