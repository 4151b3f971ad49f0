import QtQuick
import QtQuick.Layouts
import Dray

// What the pages and the settings panel share: a ground, a title, and Esc or a button to close.
FocusScope {
    id: root

    required property string title
    property bool titled: true // or else the page draws its own head
    property alias color: ground.color

    signal closeRequested

    Keys.onShortcutOverride: event => event.accepted = event.key === Qt.Key_Escape
    Keys.onEscapePressed: closeRequested()
    Accessible.role: Accessible.Pane
    Accessible.name: qsTr("%1 pane").arg(title)

    Rectangle {
        id: ground
        anchors.fill: parent

        // Keeps clicks from what lies beneath.
        MouseArea { anchors.fill: parent; onPressed: root.forceActiveFocus() }
    }

    RowLayout {
        x: 20
        width: root.width - 34
        height: Theme.barHeight

        PlainText {
            Layout.fillWidth: true
            text: root.titled ? root.title : ""
            font: Theme.strong
            Accessible.ignored: true
        }
        IconButton {
            focus: true
            symbol: "close"
            text: qsTr("Close")
            onClicked: root.closeRequested()
        }
    }
}
