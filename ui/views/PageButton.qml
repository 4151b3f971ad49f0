import QtQuick
import QtQuick.Layouts
import Dray

// A page's entry in the sidebar.
TextButton {
    Layout.fillWidth: true
    framed: false
    font: Theme.label
    Accessible.description: aside
}
