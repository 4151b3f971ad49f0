import QtQuick
import QtQuick.Layouts
import Dray

// The token for gated models. Once saved, it is never shown again.
ColumnLayout {
    id: root

    required property AccessToken token

    function takeFocus(): void {
        field.forceActiveFocus();
    }

    spacing: 12
    onVisibleChanged: {
        field.clear();
        if (visible)
            token.check();
    }

    PlainText { text: qsTr("Hugging Face token"); font: Theme.heading(2) }
    Caption {
        Layout.topMargin: -6
        text: qsTr("Gated and private models need one. It is kept in the system's keychain, and sent only to Hugging Face.")
        font: Theme.small
    }
    RowLayout {
        spacing: 8

        Field {
            id: field
            Layout.fillWidth: true
            echoMode: TextInput.Password
            placeholderText: root.token.stored ? qsTr("Paste another token") : qsTr("Paste a token")
            onAccepted: {
                if (save.enabled)
                    save.clicked();
            }
            // Qt gives a password field no accessible name.
            Accessible.description: qsTr("Access token")
            Accessible.passwordEdit: true
        }
        TextButton {
            id: save
            text: qsTr("Save token")
            enabled: field.text.trim() !== ""
            onClicked: {
                root.token.store(field.text);
                field.clear();
            }
        }
        TextButton {
            visible: root.token.stored
            text: qsTr("Remove token")
            onClicked: root.token.store("")
        }
    }
    Caption { text: root.token.status }
    Banner {
        Layout.fillWidth: true
        visible: message !== ""
        message: root.token.problem
    }
}
