pragma ComponentBehavior: Bound
import QtQuick
import Dray

// One row of a table.
Item {
    id: root

    required property transcriptRow entry
    required property SelectionArea selection
    required property int row
    readonly property var cells: entry.cells
    readonly property bool head: entry.kind === Transcript.TableHead

    implicitHeight: line.height + 13
    Accessible.role: Accessible.Row

    Row {
        id: line
        y: 6
        spacing: 16

        Repeater {
            model: root.cells.length

            RowText {
                required property int index
                readonly property var cell: root.cells[index]

                width: Math.floor((cell?.share ?? 0) * root.width) - line.spacing
                selection: root.selection
                row: root.row
                start: cell?.start ?? 0
                spans: cell?.spans
                alignment: cell?.alignment ?? Qt.AlignLeft
                font: root.head ? Theme.strong : Theme.label
                Accessible.role: root.head ? Accessible.ColumnHeader : Accessible.Cell
            }
        }
    }

    Rectangle {
        anchors.bottom: parent.bottom
        width: parent.width
        height: 1
        color: root.head ? Theme.outline : Theme.hairline
    }
}
