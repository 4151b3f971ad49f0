import QtQuick
import QtQuick.Layouts
import QtQuick.Templates as T
import Dray

// Asks before something is lost. `subject` says which thing, to whoever confirms.
Panel {
    id: root

    required property string question
    required property string verb
    property string refusal: qsTr("Cancel")
    property string subject
    property string consequence

    signal confirmed(string subject)

    function ask(about: string, warning: string): void {
        subject = about;
        consequence = warning;
        open();
        cancel.forceActiveFocus();
    }

    anchors.centerIn: T.Overlay.overlay
    width: 400
    padding: 20
    modal: true

    ColumnLayout {
        anchors.fill: parent
        spacing: 8
        Accessible.role: Accessible.Dialog
        Accessible.name: root.question

        PlainText {
            text: root.question
            font: Theme.heading(3)
        }
        PlainText {
            Layout.fillWidth: true
            text: root.consequence
            color: Theme.secondary
            wrapMode: Text.Wrap
            maximumLineCount: 6
            lineHeight: 1.2
        }
        RowLayout {
            Layout.alignment: Qt.AlignRight
            Layout.topMargin: 8
            spacing: 8

            TextButton {
                id: cancel
                text: root.refusal
                onClicked: root.close()
            }
            TextButton {
                text: root.verb
                fill: Theme.danger
                onClicked: {
                    root.close();
                    root.confirmed(root.subject);
                }
            }
        }
    }
}
