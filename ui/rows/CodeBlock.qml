pragma ComponentBehavior: Bound
import QtQuick
import Dray

// A few lines of a code block. The first piece has the heading, and the frame runs on through those that follow.
Item {
    id: root

    required property transcriptRow entry
    required property SelectionArea selection
    required property int row
    readonly property bool opens: entry.opensCode
    readonly property bool closes: entry.closesCode
    readonly property int headHeight: Theme.controlHeight + 2

    implicitHeight: code.y + code.height + (closes ? 10 : 0)
    LayoutMirroring.enabled: false
    LayoutMirroring.childrenInherit: true

    Rectangle {
        y: root.opens ? 10 : 0
        width: root.width
        height: code.y + code.height - y
        color: Theme.sidebar

        Rectangle { width: 1; height: parent.height; color: Theme.hairline }
        Rectangle { x: parent.width - 1; width: 1; height: parent.height; color: Theme.hairline }
    }
    When {
        holds: root.closes
        CodeCap { y: code.y + code.height; width: root.width; upper: false }
    }
    When {
        holds: root.opens

        Item {
            CodeCap { width: root.width; upper: true }
            PlainText {
                x: 14
                width: copy.x - x
                height: root.headHeight
                text: root.entry.language || qsTr("Code")
                font: Theme.caption
                color: Theme.secondary
            }
            TextButton {
                id: copy
                x: root.width - width - 4
                y: 4
                implicitHeight: root.headHeight - 8
                framed: false
                symbol: thanks.running ? "check" : "copy"
                text: thanks.running ? qsTr("Copied") : qsTr("Copy")
                font: Theme.caption
                ink: Theme.secondary
                Accessible.name: qsTr("Copy the code")
                onClicked: {
                    root.selection.copyCode(root.row);
                    thanks.restart();
                }

                Timer { id: thanks; interval: Theme.confirmation }
            }
            Rectangle { y: root.headHeight - 1; width: root.width; height: 1; color: Theme.hairline }
        }
    }

    RowText {
        id: code
        x: 14
        y: root.opens ? root.headHeight + 8 : 0
        width: root.width - 28
        selection: root.selection
        row: root.row
        spans: root.entry.spans
        font: Theme.code
        lineHeight: Theme.smallLine
    }
}
