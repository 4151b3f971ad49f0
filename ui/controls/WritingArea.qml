import QtQuick
import QtQuick.Controls.Basic
import Dray

// Plain text that grows to some lines and then scrolls. It leaves Enter to an input method that is composing.
Flickable {
    id: root

    required property string name
    property int maximumLines: 8
    property bool enterSubmits: false // else Ctrl+Enter does
    property alias text: input.text
    property alias font: input.font
    property alias placeholder: input.placeholderText
    readonly property bool focused: input.activeFocus
    readonly property bool composing: input.preeditText !== ""

    signal submitted
    signal commitRequested
    // Before the text has them. Accept one to keep it from the text.
    signal keyPressed(var event) // Qt 6.4 takes no KeyEvent here
    signal selectionPasted(var mouse)

    function takeFocus(): void {
        input.forceActiveFocus();
    }

    function goToEnd(): void {
        input.cursorPosition = input.length;
    }

    function type(words: string): void {
        input.remove(input.selectionStart, input.selectionEnd);
        input.insert(input.cursorPosition, words);
    }

    function paste(): void {
        input.paste();
    }

    function pressEnter(event: KeyEvent): void {
        if (composing)
            commitRequested();
        else if (event.modifiers & Qt.ControlModifier || (enterSubmits && !(event.modifiers & Qt.ShiftModifier)))
            submitted();
        else
            type("\n"); // left to itself, TextEdit would put in U+2028 for Shift+Enter
    }

    implicitHeight: Math.min(input.implicitHeight, Math.ceil(maximumLines * metrics.height))
    interactive: contentHeight > height
    boundsBehavior: Flickable.StopAtBounds
    ScrollBar.vertical: ThinScrollBar {}

    TextArea.flickable: TextArea {
        id: input
        padding: 0
        leftPadding: 0
        rightPadding: 12
        // The words' own direction decides their side, whatever the window's language.
        LayoutMirroring.enabled: false
        textFormat: TextEdit.PlainText
        wrapMode: TextEdit.Wrap
        selectByMouse: true
        font: Theme.body
        color: Theme.text
        selectionColor: Theme.selection
        selectedTextColor: Theme.text
        placeholderTextColor: Theme.secondary
        Keys.onPressed: event => root.keyPressed(event)
        Keys.onReturnPressed: event => root.pressEnter(event)
        Keys.onEnterPressed: event => root.pressEnter(event)
        Keys.onTabPressed: nextItemInFocusChain().forceActiveFocus(Qt.TabFocusReason)
        Accessible.name: root.name

        MouseArea {
            anchors.fill: parent
            acceptedButtons: Qt.MiddleButton
            cursorShape: Qt.IBeamCursor
            onPressed: mouse => {
                mouse.accepted = false;
                root.selectionPasted(mouse);
            }
        }
    }

    FontMetrics { id: metrics; font: input.font }
}
