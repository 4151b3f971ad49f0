import QtQuick
import Dray

// Says, over the whole window, what a drop would do.
DropZone {
    id: root

    Rectangle {
        anchors.fill: parent
        anchors.margins: 12
        visible: root.hovered
        radius: Theme.cardRadius
        color: Qt.alpha(Theme.background, 0.94)
        border.color: Theme.accent
        border.width: 2

        PlainText {
            anchors.centerIn: parent
            text: {
                if (root.picture)
                    return qsTr("Drop pictures to ask about them");
                return root.collects ? qsTr("Drop models or folders to add them") : qsTr("Drop files to attach them, or a model");
            }
            font: Theme.display
        }
    }
}
