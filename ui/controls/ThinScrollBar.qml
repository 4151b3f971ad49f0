import QtQuick
import QtQuick.Controls.Basic
import Dray

ScrollBar {
    id: root

    padding: 3
    minimumSize: 0.06
    visible: size > 0 && size < 0.999
    hoverEnabled: true
    background: null
    Accessible.name: qsTr("Scroll bar")

    contentItem: Rectangle {
        implicitWidth: 6
        implicitHeight: 6
        radius: 3
        color: root.pressed || root.hovered ? Theme.secondary : Theme.outline
    }
}
