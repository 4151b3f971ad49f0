import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Templates as T
import Dray

// A card that floats over the window.
Popup {
    focus: true
    margins: 8
    background: FloatingCard {}

    T.Overlay.modal: Rectangle { color: Theme.shade }
}
