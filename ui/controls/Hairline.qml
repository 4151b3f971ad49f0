import QtQuick
import QtQuick.Layouts
import Dray

// A hairline across a layout.
Rectangle {
    Layout.fillWidth: true
    implicitHeight: 1
    color: Theme.hairline
}
