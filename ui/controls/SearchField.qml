import QtQuick
import Dray

Field {
    property int endPadding: 10

    implicitHeight: 36
    leftPadding: LayoutMirroring.enabled ? endPadding : 34
    rightPadding: LayoutMirroring.enabled ? 34 : endPadding
    font: Theme.small
    Accessible.name: placeholderText
    Accessible.searchEdit: true

    Icon {
        anchors.left: parent.left
        anchors.leftMargin: 10
        anchors.verticalCenter: parent.verticalCenter
        name: "search"
        color: Theme.secondary
    }
}
