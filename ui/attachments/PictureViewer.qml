import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

// A message's pictures, one at a time, over the whole window.
Popup {
    id: root

    property var pictures: []
    property int place: 0
    property bool zoomed: false
    readonly property var picture: pictures[place] ?? { hash: "", name: "", width: 1, height: 1 }
    readonly property real fitted: Math.min(1, stage.width / picture.width, stage.height / picture.height)

    function show(all: var, index: int): void {
        pictures = all.filter(entry => entry.picture);
        place = pictures.findIndex(entry => entry.hash === all[index].hash);
        zoomed = false;
        open();
    }

    function step(by: int): void {
        place = Math.max(0, Math.min(pictures.length - 1, place + by));
        zoomed = false;
    }

    function toggleZoom(): void {
        zoomed = !zoomed && fitted < 1;
        stage.contentX = (stage.contentWidth - stage.width) / 2;
        stage.contentY = (stage.contentHeight - stage.height) / 2;
    }

    padding: 0
    modal: true
    focus: true
    onClosed: pictures = []

    background: Rectangle { color: Theme.sidebar }

    FocusScope {
        anchors.fill: parent
        focus: true
        Keys.onLeftPressed: root.step(-1)
        Keys.onRightPressed: root.step(1)
        Accessible.role: Accessible.Dialog
        Accessible.name: qsTr("Viewing %1").arg(root.picture.name)

        RowLayout {
            x: 20
            width: parent.width - 34
            height: Theme.barHeight
            spacing: 8

            PlainText {
                Layout.maximumWidth: root.width / 3
                text: root.picture.name
                font: Theme.strong
                elide: Text.ElideMiddle
            }
            PlainText {
                Layout.fillWidth: true
                text: qsTr("%1 × %2").arg(root.picture.width).arg(root.picture.height)
                font: Theme.small
                color: Theme.secondary
            }
            TextButton {
                visible: root.fitted < 1
                framed: false
                text: root.zoomed ? qsTr("Fit the window") : qsTr("Actual size")
                onClicked: root.toggleZoom()
            }
            RowLayout {
                visible: root.pictures.length > 1
                spacing: 0

                IconButton {
                    symbol: "chevron-left"
                    text: qsTr("Previous picture")
                    enabled: root.place > 0
                    onClicked: root.step(-1)
                }
                PlainText {
                    text: qsTr("%1 / %2").arg(root.place + 1).arg(root.pictures.length)
                    font: Theme.small
                    color: Theme.secondary
                }
                IconButton {
                    symbol: "chevron-right"
                    text: qsTr("Next picture")
                    enabled: root.place < root.pictures.length - 1
                    onClicked: root.step(1)
                }
            }
            IconButton {
                symbol: "close"
                text: qsTr("Close")
                onClicked: root.close()
            }
        }

        Flickable {
            id: stage
            anchors.fill: parent
            anchors.margins: 20
            anchors.topMargin: Theme.barHeight
            contentWidth: Math.max(width, image.width)
            contentHeight: Math.max(height, image.height)
            clip: true
            boundsBehavior: Flickable.StopAtBounds
            ScrollBar.vertical: ThinScrollBar {}

            Image {
                id: image
                x: Math.round((stage.contentWidth - width) / 2)
                y: Math.round((stage.contentHeight - height) / 2)
                width: Math.max(1, Math.round(root.picture.width * (root.zoomed ? 1 : root.fitted)))
                height: Math.max(1, Math.round(root.picture.height * (root.zoomed ? 1 : root.fitted)))
                source: root.picture.hash ? "image://pictures/" + root.picture.hash : ""
                sourceSize.width: width
                sourceSize.height: height
                cache: false

                TapHandler { onTapped: root.toggleZoom() }
            }
        }
        PlainText {
            anchors.centerIn: stage
            visible: image.status !== Image.Ready
            text: image.status === Image.Error ? qsTr("Dray's copy of this picture cannot be read.") : qsTr("Reading…")
            color: Theme.secondary
        }
    }
}
