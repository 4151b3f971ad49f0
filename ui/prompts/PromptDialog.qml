import QtQuick
import QtQuick.Layouts
import Dray

// The text that the model would get, beside the template that makes it.
TitledPanel {
    id: root

    required property PromptForm form

    title: qsTr("The exact prompt")
    onAboutToShow: form.open()
    onClosed: form.close()

    GridLayout {
        columns: 2
        columnSpacing: 20
        rowSpacing: 6

        component Head: RowLayout { Layout.preferredWidth: 1; Layout.fillHeight: false; spacing: 4 }

        Head {
            Caption { text: root.form.summary }
            TextButton {
                enabled: root.form.problem === ""
                framed: false
                symbol: thanks.running ? "check" : "copy"
                text: qsTr("Copy")
                onClicked: {
                    root.form.text.copy();
                    thanks.restart();
                }

                Timer { id: thanks; interval: Theme.confirmation }
            }
        }
        Head {
            Caption { text: root.form.replaced ? qsTr("Your template for this model") : qsTr("The model's template") }
            TextButton {
                enabled: root.form.editable
                framed: false
                symbol: "folder"
                text: qsTr("Load a file…")
                onClicked: root.form.fileDialogRequested()
            }
        }
        Rectangle {
            Layout.fillWidth: true
            Layout.fillHeight: true
            Layout.preferredWidth: 1
            radius: Theme.controlRadius
            color: Theme.sidebar

            LongText {
                anchors.fill: parent
                anchors.margins: 10
                anchors.rightMargin: 2
                visible: root.form.problem === ""
                document: root.form.text
                Accessible.name: qsTr("Text of the prompt")
            }
            Banner {
                x: 10
                y: 10
                width: parent.width - 20
                visible: message !== ""
                message: root.form.problem
                notice: !root.form.editable
                compact: true
            }
        }
        TextBox {
            Layout.fillWidth: true
            Layout.fillHeight: true
            Layout.preferredWidth: 1
            enabled: root.form.editable
            name: qsTr("Chat template")
            font: Theme.code
            value: root.form.jinja
            onEdited: text => root.form.jinja = text
        }
    }
    RowLayout {
        Layout.topMargin: 4
        Layout.fillHeight: false
        spacing: 8

        Caption { text: qsTr("A template of your own holds for all of this model's chats.") }
        TextButton {
            enabled: root.form.resettable
            text: qsTr("Reset")
            onClicked: root.form.reset()
        }
        TextButton {
            enabled: root.form.usable
            text: qsTr("Use this")
            fill: Theme.accent
            onClicked: root.form.use()
        }
    }
}
