import QtQuick
import QtQuick.Layouts
import Dray

// The text that the model gets of a document.
TitledPanel {
    id: root

    required property DocumentText document

    title: document.name
    onOpened: list.forceActiveFocus()
    onClosed: document.close()

    RowLayout {
        Caption { text: qsTr("%1, as the model gets it").arg(root.document.size) }
        TextButton {
            framed: false
            symbol: thanks.running ? "check" : "copy"
            text: qsTr("Copy all")
            onClicked: {
                root.document.copy();
                thanks.restart();
            }

            Timer { id: thanks; interval: Theme.confirmation }
        }
    }
    Hairline {}
    LongText {
        id: list
        Layout.fillWidth: true
        Layout.fillHeight: true
        document: root.document
        Accessible.name: qsTr("Text of %1").arg(root.document.name)
    }
}
