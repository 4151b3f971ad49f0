import QtQuick
import QtQuick.Layouts
import Dray

Rectangle {
    id: root

    required property Session session
    required property bool settingsShown
    property int maximumLines: 8
    readonly property Composer composer: session.composer
    readonly property DraftAttachments attachments: session.attachments
    readonly property bool hasAttachments: attachments.entries.count > 0
    readonly property bool sendable: !attachments.blocked && (hasAttachments || composer.text.trim() !== "")

    signal settingsRequested

    function takeFocus(): void {
        input.takeFocus();
    }

    function type(text: string): void {
        takeFocus();
        input.type(text);
    }

    function paste(): void {
        takeFocus();
        if (!composer.pasteAttachment(false))
            input.paste();
    }

    implicitHeight: input.y + input.height + 52
    radius: Theme.cardRadius
    color: Theme.card
    border.color: input.focused ? Theme.outline : Theme.hairline
    Component.onCompleted: takeFocus()

    Connections {
        target: root.composer
        function onRestored(): void { input.goToEnd(); }
    }

    MouseArea {
        anchors.fill: parent
        cursorShape: Qt.IBeamCursor
        onPressed: root.takeFocus()
    }

    DraftStrip {
        id: strip
        x: 12
        y: 12
        width: root.width - 24
        visible: root.hasAttachments
        session: root.session
    }

    WritingArea {
        id: input
        x: 16
        y: root.hasAttachments ? strip.y + strip.height + 12 : 14
        width: root.width - 20
        name: qsTr("Message")
        maximumLines: root.maximumLines
        enterSubmits: true
        text: root.composer.text
        placeholder: {
            if (root.session.model.downloading)
                return qsTr("Ask now, and the answer follows the download");
            return root.session.busy ? qsTr("Message, to be answered after this reply")
                                     : qsTr("Message, or drop a picture or file");
        }
        onTextChanged: root.composer.text = text
        onSubmitted: root.composer.send()
        onCommitRequested: root.composer.commitComposition()
        onKeyPressed: event => {
            if (event.matches(StandardKey.Paste)) {
                event.accepted = true;
                root.paste();
            } else if (event.matches(StandardKey.MoveToPreviousLine) && text === "" && !composing) {
                event.accepted = true;
                root.session.messages.editLastQuestion();
            }
        }
        onSelectionPasted: mouse => mouse.accepted = root.composer.pasteAttachment(true)
    }

    RowLayout {
        anchors.left: parent.left
        anchors.right: action.left
        anchors.leftMargin: 10
        anchors.rightMargin: 12
        anchors.verticalCenter: action.verticalCenter
        spacing: 4

        IconButton {
            symbol: "plus"
            text: qsTr("Attach pictures or files")
            onClicked: root.session.attachDialogRequested()
        }
        IconButton {
            symbol: "instructions"
            text: qsTr("Chat settings")
            checked: root.settingsShown
            onClicked: root.settingsRequested()
            Accessible.description: dot.visible ? qsTr("Changed") : ""

            Rectangle {
                id: dot
                x: parent.width - 8
                y: 2
                width: 6
                height: 6
                radius: 3
                visible: root.session.chatSettings.customised
                color: Theme.accent
            }
        }
        Choice {
            implicitHeight: 28
            visible: labels.length > 0
            framed: false
            upwards: true
            font: Theme.small
            ink: Theme.secondary
            title: qsTr("Thinking")
            text: qsTr("%1: %2").arg(title).arg(labels[place] ?? "")
            labels: root.session.chatSettings.thinkingLabels
            place: root.session.chatSettings.thinkingPlace
            onPicked: place => {
                root.session.chatSettings.thinkingPlace = place;
                root.takeFocus();
            }
        }
        PlainText {
            Layout.fillWidth: true
            Layout.maximumWidth: Math.ceil(implicitWidth)
            text: root.attachments.wait
            font: Theme.caption
            color: Theme.secondary
        }
        IconButton {
            visible: root.attachments.wait !== ""
            symbol: "stop"
            text: qsTr("Stop looking")
            onClicked: root.attachments.stop()
        }
        Item { Layout.fillWidth: true }
        ContextGauge { Layout.fillWidth: false; meter: root.session.meter }
        TextButton {
            Layout.leftMargin: 8
            visible: root.session.busy && root.sendable
            text: qsTr("Queue")
            onClicked: root.composer.send()
            Accessible.description: qsTr("Send it, to be answered after this reply")
        }
    }

    IconButton {
        id: action
        anchors.right: parent.right
        anchors.bottom: parent.bottom
        anchors.margins: 12
        implicitWidth: Theme.controlHeight
        filled: true
        symbol: root.session.busy ? "stop" : "arrow-up"
        text: root.session.busy ? qsTr("Stop") : qsTr("Send")
        enabled: root.session.busy || root.sendable
        onClicked: root.session.busy ? root.session.stop() : root.composer.send()
    }
}
