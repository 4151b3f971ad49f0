pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// The list of shortcuts, from the Commands that exist as it opens.
Item {
    id: root

    function open(): void {
        groups.model = Array.from([Commands.conversation, Commands.chats, Commands.models, Commands.window],
                                  group => ({ title: group, commands: Commands.under(group) }));
        dialog.open();
    }

    TitledPanel {
        id: dialog
        title: qsTr("Keyboard shortcuts")
        width: Math.min(880, root.Window.width - 48)
        height: Math.min(grid.height + 80, root.Window.height - 48)

        Shortcut { sequences: ["Down", "PgDown"]; enabled: dialog.opened; onActivated: pane.scrollTo(pane.contentY + 160) }
        Shortcut { sequences: ["Up", "PgUp"]; enabled: dialog.opened; onActivated: pane.scrollTo(pane.contentY - 160) }

        ScrollPane {
            id: pane
            Layout.fillWidth: true
            Layout.fillHeight: true
            contentHeight: grid.height

            Grid {
                id: grid
                width: pane.width
                columns: 2
                columnSpacing: 32
                rowSpacing: 16

                Repeater {
                    id: groups

                    Column {
                        id: group

                        required property var modelData

                        width: (grid.width - grid.columnSpacing - 12) / 2

                        PlainText {
                            width: group.width
                            height: 24
                            text: group.modelData.title
                            font: Theme.section
                            color: Theme.secondary
                            Accessible.role: Accessible.Heading
                        }
                        Repeater {
                            model: group.modelData.commands

                            RowLayout {
                                id: line

                                required property var modelData

                                width: group.width
                                height: 24
                                Accessible.role: Accessible.StaticText
                                Accessible.name: qsTr("%1: %2").arg(modelData.name).arg(modelData.keys)

                                PlainText {
                                    Layout.fillWidth: true
                                    text: line.modelData.name
                                    font: Theme.small
                                    Accessible.ignored: true
                                }
                                PlainText {
                                    text: line.modelData.keys
                                    font: Theme.caption
                                    color: Theme.secondary
                                    Accessible.ignored: true
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
