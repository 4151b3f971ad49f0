import QtQuick
import QtQuick.Layouts
import Dray

// One quantisation: how it would run here, and what can be done with it.
Rectangle {
    id: root

    required property offerEntry entry

    signal triggered

    implicitHeight: Math.max(70, layout.implicitHeight + 28)
    radius: Theme.cardRadius
    color: Theme.card
    border.color: entry.recommended ? Theme.accent : Theme.hairline
    Accessible.role: Accessible.ListItem
    Accessible.name: entry.recommended ? qsTr("%1, recommended").arg(entry.label) : entry.label

    RowLayout {
        id: layout
        x: 16
        anchors.verticalCenter: parent.verticalCenter
        width: root.width - 30
        spacing: 16

        Column {
            Layout.alignment: Qt.AlignTop
            Layout.preferredWidth: Math.round(Math.min(200, root.width * 0.27))
            spacing: 6

            Row {
                spacing: 10

                PlainText {
                    id: label
                    width: Math.min(implicitWidth, parent.parent.width - (badge.visible ? badge.width + 10 : 0))
                    text: root.entry.label
                    font: Theme.strong
                    elide: Text.ElideMiddle
                    Accessible.ignored: true
                }
                PlainText {
                    id: badge
                    height: label.height
                    visible: root.entry.recommended
                    text: qsTr("Best here")
                    font: Theme.section
                    color: Theme.accent
                }
            }
            Caption { width: parent.width; text: root.entry.size }
        }
        ColumnLayout {
            Layout.alignment: Qt.AlignTop
            Layout.topMargin: 5
            spacing: 10

            MemoryBar {
                Layout.fillWidth: true
                implicitHeight: 8
                shares: root.entry.shares
                Accessible.name: qsTr("Where %1 would go").arg(root.entry.label)
            }
            Caption { text: root.entry.verdict; color: root.entry.hopeless ? Theme.danger : Theme.secondary }
            Caption { Layout.topMargin: -6; text: root.entry.state; color: Theme.text }
        }
        Item {
            implicitWidth: 108
            implicitHeight: button.height

            TextButton {
                id: button
                anchors.right: parent.right
                visible: text !== ""
                text: root.entry.verb
                fill: root.entry.recommended && !root.entry.queued ? Theme.accent : "transparent"
                onClicked: root.triggered()
                Accessible.name: qsTr("%1 %2").arg(text).arg(root.entry.label)
            }
        }
    }
}
