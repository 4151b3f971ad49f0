import QtQuick
import Dray

// Plain text that can be selected.
TextEdit {
    property string spans
    property real lineHeight: Theme.bodyLine

    function write(): void {
        LineSpacing.write(textDocument, spans, lineHeight);
    }

    readOnly: true
    selectByMouse: true
    textFormat: TextEdit.PlainText
    wrapMode: TextEdit.Wrap
    font: Theme.body
    color: Theme.text
    selectionColor: Theme.selection
    selectedTextColor: Theme.text
    onSpansChanged: write()
    onLineHeightChanged: write()
    Accessible.role: Accessible.StaticText
    Accessible.name: spans

    HoverHandler { cursorShape: Qt.IBeamCursor }
}
