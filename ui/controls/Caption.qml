import QtQuick
import QtQuick.Layouts
import Dray

// A muted explanation in a layout. It takes no room while it is empty.
PlainText {
    Layout.fillWidth: true
    visible: text !== ""
    font: Theme.caption
    color: Theme.secondary
    wrapMode: Text.Wrap
    lineHeight: 1.15
}
