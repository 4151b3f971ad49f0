import QtQuick
import QtQuick.Controls.Basic
import Dray

// A small picture that opens the large one, or the mark of a document.
AbstractButton {
    id: root

    required property attachmentEntry picture
    property int radius: Theme.controlRadius

    text: qsTr("View %1").arg(picture.name)
    enabled: picture.hash !== ""
    focusPolicy: Qt.TabFocus
    Accessible.role: Accessible.Button
    Accessible.name: text
    Accessible.onPressAction: clicked()

    Rectangle {
        anchors.fill: parent
        radius: root.radius
        color: Theme.tint

        Icon {
            anchors.centerIn: parent
            visible: image.status !== Image.Ready
            name: image.status === Image.Error ? "alert" : root.picture.picture ? "picture" : "document"
            color: Theme.secondary
        }
        Image {
            id: image
            anchors.fill: parent
            source: root.picture.picture && root.height > 0 ? `image://pictures/${root.picture.hash}/${root.radius / root.height}` : ""
            sourceSize.width: root.width
            sourceSize.height: root.height
        }
        FocusRing {
            radius: root.radius
            border.color: root.visualFocus ? Theme.accent : Theme.hairline
            border.width: root.visualFocus ? 2 : 1
        }
    }

    HoverHandler { cursorShape: Qt.PointingHandCursor }
}
