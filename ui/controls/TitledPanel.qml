import QtQuick
import QtQuick.Layouts
import QtQuick.Templates as T
import Dray

// A dialog in the middle of the window, with a title and a button to close it. Its children go in a column.
Panel {
    id: root

    required property string title
    default property alias body: column.data

    anchors.centerIn: T.Overlay.overlay
    padding: 20
    modal: true

    contentData: ColumnLayout {
        id: column
        anchors.fill: parent
        spacing: 8
        Accessible.role: Accessible.Dialog
        Accessible.name: root.title

        RowLayout {
            PlainText {
                Layout.fillWidth: true
                text: root.title
                font: Theme.heading(3)
                Accessible.ignored: true
            }
            IconButton {
                focus: true
                symbol: "close"
                text: qsTr("Close")
                onClicked: root.close()
            }
        }
    }
}
