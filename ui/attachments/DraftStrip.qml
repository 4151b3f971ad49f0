pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Controls.Basic
import Dray

// The pictures and documents that the message is to have. Past two rows, they scroll.
Flickable {
    id: root

    required property Session session
    readonly property int columns: Math.max(1, Math.floor((width + chips.spacing) / 236))

    implicitHeight: Math.min(contentHeight, 148)
    contentHeight: chips.height
    clip: true
    boundsBehavior: Flickable.StopAtBounds
    ScrollBar.vertical: ThinScrollBar {}

    Flow {
        id: chips
        width: root.width
        spacing: 8

        Repeater {
            model: root.session.attachments.entries

            AttachmentChip {
                required property int index

                width: Math.min(implicitWidth, Math.floor((root.width + chips.spacing) / root.columns) - chips.spacing)
                onOpened: {
                    if (entry.picture)
                        root.session.viewRequested(root.session.attachments.all(), index);
                    else
                        root.session.attachments.viewDocument(index);
                }
                onRemoved: {
                    root.session.focusReturned();
                    root.session.attachments.remove(index);
                }
            }
        }
    }
}
