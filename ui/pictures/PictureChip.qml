import QtQuick
import QtQuick.Layouts
import Dray

// A picture in the message box.
Rectangle {
    id: root

    required property pictureEntry entry

    signal opened
    signal removed

    implicitWidth: 256
    implicitHeight: 56
    radius: Theme.controlRadius + 2
    color: Theme.background
    border.color: Theme.hairline

    RowLayout {
        anchors.fill: parent
        anchors.margins: 6
        anchors.rightMargin: 2
        spacing: 0

        Thumbnail {
            Layout.rightMargin: 10
            implicitWidth: 44
            implicitHeight: 44
            radius: 6
            picture: root.entry
            onClicked: root.opened()
        }
        ColumnLayout {
            spacing: 2

            PlainText {
                Layout.fillWidth: true
                text: root.entry.name
                font: Theme.button
                elide: Text.ElideMiddle
            }
            PlainText {
                Layout.fillWidth: true
                text: root.entry.detail
                font: Theme.caption
                color: Theme.secondary
            }
            MemoryBar {
                Layout.fillWidth: true
                implicitHeight: 3
                visible: root.entry.fraction >= 0
                shares: [Math.max(0, root.entry.fraction)]
            }
        }
        IconButton {
            symbol: "close"
            text: qsTr("Remove %1").arg(root.entry.name)
            onClicked: root.removed()
        }
    }
}
