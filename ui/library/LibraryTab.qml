import QtQuick
import Dray

TextButton {
    required property bool current

    framed: false
    font: Theme.heading(3)
    ink: current || hovered ? Theme.text : Theme.secondary
    Accessible.role: Accessible.PageTab
    Accessible.selected: current
}
