pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// The expected speed, and where the model would go.
Rectangle {
    id: root

    required property Outlook outlook

    implicitHeight: column.implicitHeight + 32
    radius: Theme.cardRadius
    color: Theme.card
    border.color: Theme.hairline

    // No Layout, as those of Qt 6.4 can touch a row that is gone.
    Column {
        id: column
        x: 16
        y: 16
        width: root.width - 32
        spacing: 8

        PlainText {
            width: column.width
            text: root.outlook.headline
            font: Theme.heading(2)
            color: root.outlook.obstacle === "" ? Theme.text : Theme.danger
        }
        PlainText {
            width: column.width
            topPadding: -2
            bottomPadding: 2
            text: root.outlook.summary
            font: Theme.small
            color: Theme.secondary
        }
        MemoryBar {
            width: column.width
            implicitHeight: 10
            shares: root.outlook.shares
            Accessible.name: qsTr("Where the model goes")
        }
        Repeater {
            model: root.outlook.places

            RowLayout {
                id: row

                required property place modelData

                width: column.width
                height: 18
                spacing: 8

                Rectangle { implicitWidth: 8; implicitHeight: 8; radius: 2; color: Theme.tier(row.modelData.tier) }
                PlainText {
                    Layout.fillWidth: true
                    text: row.modelData.name
                    font: Theme.small
                    color: Theme.secondary
                    Accessible.name: qsTr("%1: %2").arg(text).arg(row.modelData.amount)
                }
                PlainText {
                    text: row.modelData.amount
                    font: Theme.small
                    color: row.modelData.overfull ? Theme.danger : Theme.secondary
                    Accessible.ignored: true
                }
            }
        }
    }
}
