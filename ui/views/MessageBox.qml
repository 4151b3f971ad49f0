import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

Rectangle {
    id: root

    required property Session session
    property int maximumLines: 8
    readonly property DraftPictures pictures: session.pictures
    readonly property bool hasPictures: pictures.entries.count > 0

    function takeFocus(): void {
        input.forceActiveFocus();
    }

    function type(text: string): void {
        takeFocus();
        input.insert(input.cursorPosition, text);
    }

    function paste(): void {
        takeFocus();
        if (!session.pasteAttachment())
            input.paste();
    }

    function pressEnter(event: KeyEvent): void {
        if (input.preeditText !== "") {
            // This Enter confirms what the input method is composing.
            root.session.commitComposition();
        } else if (event.modifiers & Qt.ShiftModifier) {
            // Left to itself, TextEdit would put in U+2028.
            input.remove(input.selectionStart, input.selectionEnd);
            input.insert(input.cursorPosition, "\n");
        } else {
            root.session.send();
        }
    }

    implicitHeight: scroller.y + scroller.height + 52
    radius: Theme.cardRadius
    color: Theme.card
    border.color: input.activeFocus ? Theme.outline : Theme.hairline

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
        visible: root.hasPictures
        session: root.session
    }

    Flickable {
        id: scroller
        x: 16
        y: root.hasPictures ? strip.y + strip.height + 12 : 14
        width: root.width - 20
        height: Math.min(input.implicitHeight, Math.ceil(root.maximumLines * metrics.height))
        boundsBehavior: Flickable.StopAtBounds
        ScrollBar.vertical: ThinScrollBar {}

        TextArea.flickable: TextArea {
            id: input
            padding: 0
            leftPadding: 0
            rightPadding: 12
            focus: true
            text: root.session.draft
            textFormat: TextEdit.PlainText
            wrapMode: TextEdit.Wrap
            selectByMouse: true
            font: Theme.body
            color: Theme.text
            selectionColor: Theme.selection
            selectedTextColor: Theme.text
            placeholderTextColor: Theme.secondary
            placeholderText: root.session.model.downloading ? qsTr("Ask now, and the answer follows the download")
                                                            : qsTr("Message, or drop a picture")
            onTextChanged: root.session.draft = text
            Keys.onPressed: event => {
                event.accepted = event.matches(StandardKey.Paste);
                if (event.accepted)
                    root.paste();
            }
            Keys.onReturnPressed: event => root.pressEnter(event)
            Keys.onEnterPressed: event => root.pressEnter(event)
            Keys.onTabPressed: nextItemInFocusChain().forceActiveFocus(Qt.TabFocusReason)
            Accessible.name: qsTr("Message")
        }
    }

    FontMetrics { id: metrics; font: Theme.body }

    RowLayout {
        anchors.left: parent.left
        anchors.right: action.left
        anchors.leftMargin: 10
        anchors.rightMargin: 12
        anchors.verticalCenter: action.verticalCenter
        spacing: 4

        IconButton {
            symbol: "picture"
            text: qsTr("Attach pictures")
            onClicked: root.session.pictureDialogRequested()
        }
        PlainText {
            Layout.fillWidth: true
            Layout.maximumWidth: Math.ceil(implicitWidth)
            text: root.pictures.wait
            font: Theme.caption
            color: Theme.secondary
        }
        IconButton {
            visible: root.pictures.wait !== ""
            symbol: "stop"
            text: qsTr("Stop looking")
            onClicked: root.pictures.stop()
        }
        Item { Layout.fillWidth: true }
        PlainText {
            text: root.session.contextUse
            font: Theme.caption
            color: Theme.secondary
            Accessible.description: qsTr("Tokens of context in use")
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
        enabled: root.session.busy || (!root.pictures.blocked && (root.hasPictures || input.text.trim() !== ""))
        onClicked: root.session.busy ? root.session.stop() : root.session.send()
    }
}
