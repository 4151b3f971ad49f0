pragma ComponentBehavior: Bound
import QtQuick
import Dray

// A banner with any number of remedies. Those that have no room beside its words go under them.
Rectangle {
    id: root

    property alias message: banner.message
    property alias notice: banner.notice
    required property var offers // their labels
    readonly property bool beside: offers.length <= (width < 640 ? 1 : 2)

    signal taken(int offer)

    implicitHeight: banner.height + (beside ? 0 : buttons.height + 12)
    radius: banner.radius
    color: notice ? Theme.tint : Theme.dangerTint
    border.color: notice ? Theme.hairline : Qt.alpha(Theme.danger, 0.25)

    Banner {
        id: banner
        width: root.width
        color: "transparent"
        border.width: 0
        message: ""
        remedy: root.beside ? root.offers[0] ?? "" : ""
        alternative: root.beside ? root.offers[1] ?? "" : ""
        onRemedied: root.taken(0)
        onAlternativeTaken: root.taken(1)
    }

    Flow {
        id: buttons
        anchors.top: banner.bottom
        anchors.left: parent.left
        anchors.right: parent.right
        anchors.leftMargin: 40
        anchors.rightMargin: 10
        spacing: 8

        Repeater {
            model: root.beside ? 0 : root.offers.length

            TextButton {
                required property int index

                text: root.offers[index] ?? ""
                onClicked: root.taken(index)
            }
        }
    }
}
