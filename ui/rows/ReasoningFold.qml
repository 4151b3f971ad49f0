import QtQuick
import QtQuick.Layouts
import Dray

// The line that folds and unfolds a reply's reasoning.
RowLayout {
    id: root

    required property messageEntry details
    required property bool expanded

    signal toggled
    signal hurried

    TextButton {
        Layout.leftMargin: -leftPadding
        implicitHeight: 28
        framed: false
        symbol: root.expanded ? "chevron-down" : "chevron-right"
        text: root.details.reasoning
        font: Theme.small
        ink: Theme.secondary
        onClicked: root.toggled()
        Accessible.checkable: true
        Accessible.checked: root.expanded
    }
    Item { Layout.fillWidth: true }
    TextButton {
        implicitHeight: 28
        visible: root.details.thinking
        text: qsTr("Answer now")
        onClicked: root.hurried()
    }
}
