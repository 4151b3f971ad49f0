pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

// Automatic, the CPU alone, or any of the GPUs.
Item {
    id: root

    required property SettingsForm form

    Layout.fillWidth: true
    implicitHeight: rows.height

    // No Layout, as those of Qt 6.4 can touch a row that is gone.
    Column {
        id: rows
        x: -8

        Repeater {
            // A count, so that the rows, and the keyboard's place in them, outlast a change.
            model: root.form.deviceCount

            AbstractButton {
                id: row

                required property int index
                property deviceEntry entry

                width: root.width + 16
                padding: 8
                topPadding: 6
                bottomPadding: 6
                implicitHeight: implicitContentHeight + 12
                enabled: entry.chosen || !entry.faulty
                hoverEnabled: true
                focusPolicy: Qt.TabFocus
                onClicked: root.form.toggleDevice(index)
                Accessible.role: entry.gpu ? Accessible.CheckBox : Accessible.RadioButton
                Accessible.name: qsTr("Device: %1").arg(entry.name)
                Accessible.description: entry.detail
                Accessible.checkable: true
                Accessible.checked: entry.chosen
                Accessible.onPressAction: clicked()

                Binding on entry {
                    when: row.index < root.form.deviceCount
                    value: root.form.devices[row.index]
                    restoreMode: Binding.RestoreNone
                }

                contentItem: RowLayout {
                    spacing: 12

                    Rectangle {
                        implicitWidth: 18
                        implicitHeight: 18
                        radius: row.entry.gpu ? 5 : 9
                        color: row.entry.chosen ? Theme.accent : "transparent"
                        border.color: row.enabled ? Theme.secondary : Theme.outline
                        border.width: row.entry.chosen ? 0 : 1

                        Icon {
                            anchors.centerIn: parent
                            width: 14
                            height: 14
                            visible: row.entry.chosen
                            name: "check"
                            color: Theme.accentText
                        }
                    }
                    ColumnLayout {
                        spacing: 2

                        PlainText {
                            Layout.fillWidth: true
                            text: row.entry.name
                            Accessible.ignored: true
                        }
                        Caption {
                            text: row.entry.detail
                            color: row.entry.faulty ? Theme.danger : Theme.secondary
                        }
                    }
                    PlainText {
                        visible: row.entry.inUse
                        text: qsTr("In use")
                        font: Theme.section
                        color: Theme.accent
                        Accessible.name: qsTr("%1 is in use").arg(row.entry.name)
                    }
                }
                background: Rectangle {
                    radius: Theme.controlRadius
                    color: row.hovered && row.enabled ? Theme.hover : "transparent"

                    FocusRing { visible: row.visualFocus }
                }
            }
        }
    }
}
