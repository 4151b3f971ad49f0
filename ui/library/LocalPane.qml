pragma ComponentBehavior: Bound
import QtQuick
import Dray

// A model on this computer.
DetailPane {
    id: root

    required property Session session
    readonly property MyModels models: session.myModels
    readonly property localDetails details: models.details
    readonly property bool chosen: details.name === session.model.name

    signal downloadsRequested

    Connections {
        target: root.models
        function onRemovalWeighed(path: string, consequence: string): void { confirmation.ask(path, consequence); }
    }

    Confirmation {
        id: confirmation
        question: root.details.deletes ? qsTr("Delete this model?") : qsTr("Take this model off the list?")
        verb: root.details.deletes ? qsTr("Delete model") : qsTr("Forget model")
        onConfirmed: path => root.models.remove(path)
    }

    Caption { width: root.columnWidth; text: root.details.summary; font: Theme.small }
    Banner {
        width: root.columnWidth
        visible: message !== ""
        message: root.details.problem
        remedy: root.details.download === "" ? "" : qsTr("Download it")
        onRemedied: {
            root.session.downloads.add(root.details.download);
            root.downloadsRequested();
        }
    }
    Banner {
        width: root.columnWidth
        visible: root.details.vision
        notice: true
        message: qsTr("This model has vision. Dray shows pictures to SmolVLM and Kimi K2.5; other models chat in text.")
    }
    Flow {
        width: root.columnWidth
        topPadding: 4
        bottomPadding: 8
        spacing: 8

        TextButton {
            visible: root.details.problem === ""
            text: qsTr("Use this model")
            fill: Theme.accent
            onClicked: root.session.use(root.details.name)
        }
        TextButton {
            visible: root.details.problem === ""
            enabled: root.chosen || root.session.outlook.idle
            symbol: "sliders"
            text: root.chosen ? qsTr("Model settings") : qsTr("Use with settings…")
            onClicked: root.session.adjust(root.details.name)
        }
        TextButton {
            visible: root.details.removable
            symbol: root.details.deletes ? "bin" : "close"
            text: root.details.deletes ? qsTr("Delete…") : qsTr("Forget…")
            onClicked: root.models.weighRemoval()
        }
    }
    Column {
        Repeater {
            model: root.details.labels.length

            Item {
                id: fact

                required property int index

                width: root.columnWidth
                height: value.height + 16

                Hairline { width: fact.width }
                PlainText {
                    y: 8
                    height: Theme.smallLine
                    text: root.details.labels[fact.index] ?? ""
                    font: Theme.small
                    color: Theme.secondary
                }
                Prose {
                    id: value
                    x: 132
                    y: 7
                    width: fact.width - x
                    spans: root.details.values[fact.index] ?? ""
                    font: Theme.small
                    lineHeight: Theme.smallLine
                }
            }
        }
    }
    Row {
        visible: root.details.projectors.length > 1

        PlainText { width: 132; height: projector.height; text: projector.title; font: Theme.small; color: Theme.secondary }
        Choice {
            id: projector
            width: Math.min(360, root.columnWidth - 132)
            title: qsTr("Vision projector")
            labels: root.details.projectors
            place: root.details.projector
            onPicked: place => root.models.chooseProjector(place)
        }
    }
    Caption {
        width: root.columnWidth
        text: root.details.removable ? "" : qsTr("Dray uses this model where it lies, and never changes or deletes it.")
    }
}
