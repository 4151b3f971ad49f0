import QtQuick
import Dray

// All labels are this. A bare Text would take a string for HTML, and fetch its pictures.
Text {
    textFormat: Text.PlainText
    font: Theme.label
    color: Theme.text
    elide: Text.ElideRight
    verticalAlignment: Text.AlignVCenter
    Accessible.role: Accessible.StaticText
    Accessible.name: text
    Accessible.ignored: text === ""
}
