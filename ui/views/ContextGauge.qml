pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// The tokens in use, with a bar that changes colour as the context runs out.
RowLayout {
    id: root

    required property ContextMeter meter
    readonly property bool overfull: meter.fraction >= 1

    visible: meter.figures !== ""
    spacing: 8

    PlainText {
        id: figures
        text: root.meter.figures
        font: Theme.caption
        color: root.overfull ? Theme.danger : Theme.secondary
        Accessible.description: root.meter.explanation

        When {
            holds: pointer.hovered

            Item {
                anchors.fill: figures

                Hint { visible: true; text: root.meter.explanation }
            }
        }
    }
    Rectangle {
        implicitWidth: 32
        implicitHeight: 4
        visible: root.meter.fraction >= 0
        radius: 2
        color: Theme.track

        Rectangle {
            anchors.left: parent.left
            width: Math.max(height, Math.min(1, root.meter.fraction) * parent.width)
            height: parent.height
            radius: parent.radius
            color: root.overfull ? Theme.danger : root.meter.fraction > 0.85 ? Theme.disk : Theme.secondary
        }
    }

    HoverHandler { id: pointer }
}
