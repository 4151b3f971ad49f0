import QtQuick
import Dray

// A Passage in the theme's fonts and colours.
Passage {
    font: Theme.body
    codeFont: Theme.code
    lineHeight: Theme.bodyLine
    color: Theme.text
    linkColor: Theme.accent
    codeBackground: Theme.tint
    selectionColor: Theme.selection
    tones: Theme.syntax
    Accessible.role: Accessible.StaticText
    Accessible.name: text
}
