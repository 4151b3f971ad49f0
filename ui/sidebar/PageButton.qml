import QtQuick
import QtQuick.Layouts
import Dray

// A button across the sidebar.
TextButton {
    Layout.fillWidth: true
    Layout.leftMargin: 10
    Layout.rightMargin: 10
    framed: false
    font: Theme.label
    Accessible.description: aside
}
