pragma ComponentBehavior: Bound
import QtQuick
import Dray

// The queue of downloads, its speed limit and its folder.
Sheet {
    id: root

    required property Session session
    readonly property DownloadList downloads: session.downloads
    readonly property var limits: [0, 1, 5, 20, 50] // in MiB/s

    title: qsTr("Downloads")
    color: Theme.background

    Confirmation {
        id: confirmation
        question: qsTr("Cancel this download?")
        verb: qsTr("Cancel download")
        refusal: qsTr("Keep it")
        onConfirmed: name => root.downloads.cancel(name)
    }

    ScrollPane {
        anchors.fill: parent
        anchors.topMargin: Theme.barHeight
        contentHeight: column.height + 40

        Column {
            id: column
            x: Math.round((root.width - width) / 2)
            y: 8
            width: Math.min(Theme.columnWidth, root.width - 2 * Theme.gutter)
            spacing: 8

            Banner {
                width: column.width
                visible: message !== ""
                message: root.downloads.problem || root.session.preferences.problem
            }
            Column {
                visible: root.downloads.entries.count === 0
                topPadding: 24
                bottomPadding: 12
                spacing: 12

                PlainText { text: qsTr("Nothing is being downloaded"); font: Theme.heading(2) }
                TextButton { text: qsTr("Find a model"); fill: Theme.accent; onClicked: root.session.libraryNeeded() }
            }
            Repeater {
                model: root.downloads.entries

                DownloadRow {
                    width: column.width
                    session: root.session
                    onCancelRequested: {
                        if (entry.loss === "")
                            root.downloads.cancel(entry.name);
                        else
                            confirmation.ask(entry.name, entry.loss);
                    }
                }
            }
            PlainText { topPadding: 28; text: limit.title; font: Theme.strong; Accessible.ignored: true }
            Segments {
                id: limit
                width: column.width
                title: qsTr("Speed limit")
                labels: root.limits.map(speed => speed === 0 ? qsTr("None") : qsTr("%1 MiB/s").arg(speed))
                place: root.limits.indexOf(root.downloads.speedLimit)
                onPicked: place => root.downloads.speedLimit = root.limits[place]
            }
            PlainText { topPadding: 20; text: qsTr("Downloads go to"); font: Theme.strong }
            DownloadFolder { width: column.width; downloads: root.downloads }
        }
    }
}
