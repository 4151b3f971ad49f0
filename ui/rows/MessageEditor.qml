import QtQuick
import QtQuick.Layouts
import Dray

// A message's text, being changed where it stands.
Rectangle {
    id: root

    required property messageEntry details
    required property Session session
    readonly property Messages messages: session.messages

    // It is also made again as it scrolls back into view, and then leaves the focus alone.
    function claimFocus(): void {
        if (!messages.claimFocus(details.message))
            return;
        input.takeFocus();
        input.goToEnd();
    }

    implicitHeight: input.y + input.height + 56
    radius: Theme.cardRadius
    color: Theme.card
    border.color: input.focused ? Theme.accent : Theme.outline
    Component.onCompleted: claimFocus()
    Keys.onEscapePressed: messages.cancelEdit()

    Connections {
        target: root.messages
        // One that was closed a moment ago may still be waiting to be deleted.
        function onEditBegun(): void {
            if (root.visible)
                root.claimFocus();
        }
    }

    WritingArea {
        id: input
        x: 16
        y: 12
        width: root.width - 20
        name: qsTr("Edited text")
        maximumLines: root.Window.height < 600 ? 6 : 14
        text: root.messages.editedText
        onTextChanged: {
            if (focused)
                root.messages.editedText = text;
        }
        onSubmitted: root.messages.saveEdit()
        onCommitRequested: root.session.composer.commitComposition()
    }

    RowLayout {
        anchors.left: parent.left
        anchors.right: parent.right
        anchors.bottom: parent.bottom
        anchors.margins: 12
        anchors.leftMargin: 16
        spacing: 8

        PlainText {
            Layout.fillWidth: true
            text: qsTr("The earlier version is kept. Ctrl+Enter saves.")
            font: Theme.caption
            color: Theme.secondary
        }
        TextButton {
            text: qsTr("Cancel")
            onClicked: root.messages.cancelEdit()
        }
        TextButton {
            text: root.details.reply ? qsTr("Save") : qsTr("Save and ask")
            fill: Theme.accent
            enabled: input.text.trim() !== "" || root.details.pictures.length + root.details.documents.length > 0
            onClicked: {
                root.session.composer.commitComposition();
                root.messages.saveEdit();
            }
        }
    }
}
