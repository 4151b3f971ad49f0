import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

// A model that one click opens, or downloads and opens.
AbstractButton {
    id: root

    required property modelEntry entry
    property bool framed: false

    implicitHeight: framed ? 64 : 52
    leftPadding: framed ? 16 : 10
    rightPadding: leftPadding
    enabled: entry.usable
    hoverEnabled: true
    focusPolicy: Qt.TabFocus
    Accessible.role: Accessible.Button
    Accessible.name: entry.here ? qsTr("Use %1").arg(entry.title) : qsTr("Download %1").arg(entry.title)
    Accessible.description: entry.detail
    Accessible.onPressAction: clicked()

    contentItem: RowLayout {
        spacing: 12

        ColumnLayout {
            spacing: 3

            RowLayout {
                spacing: 10

                PlainText {
                    Layout.fillWidth: true
                    Layout.maximumWidth: Math.ceil(implicitWidth)
                    text: root.entry.title
                    font: Theme.strong
                    color: root.enabled ? Theme.text : Theme.secondary
                }
                PlainText {
                    Layout.fillWidth: true
                    text: root.framed && root.entry.here && !root.entry.remote ? qsTr("On this computer") : root.entry.badge
                    font: Theme.section
                    color: Theme.accent
                }
            }
            PlainText {
                Layout.fillWidth: true
                text: root.entry.detail
                elide: root.entry.here && root.enabled ? Text.ElideMiddle : Text.ElideRight
                font: root.framed ? Theme.small : Theme.caption
                color: Theme.secondary
            }
        }
        PlainText {
            text: root.entry.size
            font: Theme.small
            color: Theme.secondary
        }
        Icon {
            name: root.checked ? "check" : root.entry.here ? "chevron-right" : "download"
            opacity: root.enabled ? 1 : 0
            color: root.checked || root.hovered ? Theme.accent : Theme.secondary
        }
    }
    background: Rectangle {
        radius: root.framed ? Theme.cardRadius : Theme.controlRadius
        color: root.framed ? Theme.card : root.hovered && root.enabled ? Theme.hover : "transparent"
        border.width: root.framed ? 1 : 0
        border.color: root.hovered ? Theme.accent : Theme.hairline

        FocusRing {
            radius: root.framed ? Theme.cardRadius : Theme.controlRadius
            visible: root.visualFocus
        }
    }
}
