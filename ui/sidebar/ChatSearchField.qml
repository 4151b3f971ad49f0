import QtQuick
import Dray

// At rest, it looks like the sidebar's buttons.
SearchField {
    id: root

    required property ChatSearch search
    readonly property bool resting: !activeFocus && text === ""

    signal ended

    implicitHeight: Theme.controlHeight
    endPadding: 34
    font: Theme.label
    text: search.query
    placeholderText: qsTr("Search")
    placeholderTextColor: resting ? Theme.text : Theme.secondary
    hoverEnabled: true
    onTextChanged: search.query = text
    Keys.onShortcutOverride: event => event.accepted = event.key === Qt.Key_Escape
    Keys.onEscapePressed: ended()
    Accessible.name: qsTr("Search the chats")

    background: Rectangle {
        radius: Theme.controlRadius
        color: !root.resting ? Theme.card : root.hovered ? Theme.hover : "transparent"
        border.color: root.activeFocus ? Theme.accent : Theme.outline
        border.width: root.resting ? 0 : 1
    }

    PlainText {
        anchors.right: parent.right
        anchors.rightMargin: 10
        anchors.verticalCenter: parent.verticalCenter
        visible: root.resting
        text: "Ctrl+K"
        font: Theme.caption
        color: Theme.secondary
        Accessible.ignored: true
    }
    IconButton {
        anchors.right: parent.right
        anchors.rightMargin: 2
        anchors.verticalCenter: parent.verticalCenter
        visible: root.text !== ""
        symbol: "close"
        text: qsTr("End the search")
        onClicked: root.ended()
    }
}
