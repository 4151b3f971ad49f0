pragma ComponentBehavior: Bound
import QtQuick
import Dray

// A stacked bar: what goes to each GPU, to RAM and to disk. With one share, it is a progress bar.
Rectangle {
    id: root

    required property var shares // of its width
    readonly property int gap: 2
    readonly property int filled: shares.filter(share => share > 0).length
    // Every part is at least a dot, and they share the rest.
    readonly property real room: width - filled * (height + gap) + gap
    readonly property bool full: shares.reduce((sum, share) => sum + share, 0) > 0.999

    implicitWidth: 64
    implicitHeight: 6
    radius: Math.min(3, height / 2)
    color: full ? "transparent" : Theme.track
    Accessible.role: Accessible.ProgressBar

    Row {
        spacing: root.gap

        Repeater {
            model: root.shares.length

            Rectangle {
                required property int index
                readonly property real share: Math.min(1, root.shares[index] ?? 0)

                visible: share > 0
                width: root.height + share * root.room
                height: root.height
                radius: root.radius
                color: Theme.tier(root.shares.length > 1 ? Math.max(0, index + 3 - root.shares.length) : 0)
            }
        }
    }
}
