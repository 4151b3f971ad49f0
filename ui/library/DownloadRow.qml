import QtQuick
import QtQuick.Layouts
import Dray

// One model's download, however many files it has.
Rectangle {
    id: root

    required property downloadEntry entry
    required property Session session
    readonly property DownloadList downloads: session.downloads

    signal cancelRequested

    implicitHeight: layout.implicitHeight + 28
    radius: Theme.cardRadius
    color: Theme.card
    border.color: Theme.hairline
    Accessible.role: Accessible.ListItem
    Accessible.name: entry.name

    ColumnLayout {
        id: layout
        x: 16
        y: 14
        width: root.width - 30
        spacing: 10

        RowLayout {
            spacing: 8

            ColumnLayout {
                Layout.rightMargin: 12
                spacing: 6

                RowLayout {
                    PlainText { Layout.fillWidth: true; text: root.entry.title; font: Theme.strong; elide: Text.ElideMiddle }
                    PlainText { text: root.entry.timeLeft; font: Theme.small; color: Theme.secondary }
                }
                MemoryBar {
                    Layout.fillWidth: true
                    implicitHeight: 4
                    visible: !root.entry.done
                    opacity: root.entry.active ? 1 : 0.5
                    shares: [root.entry.fraction]
                    Accessible.name: qsTr("%1% downloaded").arg(Math.floor(root.entry.fraction * 100))
                }
                Caption { text: root.entry.detail }
            }
            TextButton {
                text: root.entry.done ? qsTr("Use") : root.entry.active ? qsTr("Pause") : qsTr("Resume")
                fill: root.entry.done ? Theme.accent : "transparent"
                onClicked: {
                    if (root.entry.done)
                        root.session.use(root.entry.name);
                    else if (root.entry.active)
                        root.downloads.pause(root.entry.name);
                    else
                        root.downloads.add(root.entry.name);
                }
                Accessible.name: qsTr("%1 %2").arg(text).arg(root.entry.title)
            }
            IconButton {
                symbol: "close"
                text: (root.entry.done ? qsTr("Clear %1") : qsTr("Cancel %1")).arg(root.entry.title)
                onClicked: root.cancelRequested()
            }
        }
        Banner {
            Layout.fillWidth: true
            visible: message !== ""
            message: root.entry.problem
            remedy: root.entry.needsToken ? qsTr("Enter a token") : root.entry.needsRoom ? qsTr("Choose a drive")
                  : root.entry.link !== "" ? qsTr("Open its page") : ""
            onRemedied: {
                if (root.entry.needsToken)
                    root.session.tokenNeeded();
                else if (root.entry.needsRoom)
                    root.downloads.folderDialogRequested();
                else
                    Qt.openUrlExternally(root.entry.link);
            }
        }
    }
}
