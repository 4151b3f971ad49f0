import QtQuick
import Dray

// Where the model's view of a long conversation begins.
Item {
    id: root

    readonly property real side: Math.max(0, (width - words.width) / 2 - 12)

    implicitHeight: words.height

    Rectangle { anchors.verticalCenter: parent.verticalCenter; width: root.side; height: 1; color: Theme.outline }
    PlainText {
        id: words
        x: Math.round((root.width - width) / 2)
        width: Math.min(implicitWidth, root.width)
        text: qsTr("The model no longer sees the messages above")
        font: Theme.caption
        color: Theme.secondary
    }
    Rectangle {
        x: root.width - width
        anchors.verticalCenter: parent.verticalCenter
        width: root.side
        height: 1
        color: Theme.outline
    }
}
