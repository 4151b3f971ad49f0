import QtQuick
import Dray

Field {
    id: root

    implicitHeight: 36
    leftPadding: 34
    font: Theme.small
    Accessible.name: placeholderText
    Accessible.searchEdit: true

    Icon {
        x: 10
        anchors.verticalCenter: parent.verticalCenter
        name: "search"
        color: Theme.secondary
    }
}
