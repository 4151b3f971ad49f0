import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

// A picture or a document in the message box, or a document that was sent.
Rectangle {
    id: root

    required property attachmentEntry entry
    property bool removable: true

    signal opened
    signal removed

    implicitWidth: 256
    implicitHeight: 56
    radius: Theme.controlRadius + 2
    color: removable ? Theme.background : Theme.card
    border.color: Theme.hairline

    // The thumbnail does the same for the keyboard.
    AbstractButton {
        anchors.fill: parent
        enabled: root.entry.hash !== ""
        focusPolicy: Qt.NoFocus
        onClicked: root.opened()
        Accessible.ignored: true

        HoverHandler { cursorShape: Qt.PointingHandCursor }
    }

    RowLayout {
        anchors.fill: parent
        anchors.margins: 6
        spacing: 0

        Thumbnail {
            implicitWidth: 44
            implicitHeight: 44
            radius: 6
            picture: root.entry
            onClicked: root.opened()
        }
        ColumnLayout {
            Layout.leftMargin: 10
            spacing: 2

            PlainText {
                Layout.fillWidth: true
                text: root.entry.name
                font: Theme.button
                elide: Text.ElideMiddle
                horizontalAlignment: Text.AlignLeft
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
            visible: root.removable
            symbol: "close"
            text: qsTr("Remove %1").arg(root.entry.name)
            onClicked: root.removed()
        }
    }
}
