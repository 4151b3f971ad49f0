import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

// The head of a section that opens, or with `checkable` off, the way to another page.
AbstractButton {
    id: root

    property string aside
    property bool own: false

    Layout.fillWidth: true
    implicitHeight: 48
    checkable: true
    hoverEnabled: true
    focusPolicy: Qt.TabFocus
    Accessible.role: Accessible.Button
    Accessible.name: text
    Accessible.description: aside

    contentItem: RowLayout {
        spacing: 8

        PlainText {
            text: root.text
            Accessible.ignored: true
        }
        PlainText {
            Layout.fillWidth: true
            horizontalAlignment: Text.AlignRight
            text: root.aside
            font: Theme.small
            color: root.own ? Theme.accent : Theme.secondary
        }
        Icon {
            name: root.checked ? "chevron-down" : "chevron-right"
            color: root.hovered ? Theme.text : Theme.secondary
        }
    }
    background: Item {
        Rectangle { width: parent.width; height: 1; color: Theme.hairline }
        FocusRing {
            anchors.margins: -8
            anchors.topMargin: 6
            anchors.bottomMargin: 6
            visible: root.visualFocus
        }
    }
}
