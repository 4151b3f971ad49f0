pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// Other machines' engines. Once saved, a key is never shown again.
ColumnLayout {
    id: root

    required property Endpoints endpoints

    function submit(): void {
        if (add.enabled)
            endpoints.add(address.text, key.text);
    }

    spacing: 12
    onVisibleChanged: {
        key.clear();
        if (visible)
            endpoints.refresh();
    }

    Connections {
        target: root.endpoints
        function onAdded(): void {
            address.clear();
            key.clear();
        }
    }

    PlainText { text: qsTr("Remote engines"); font: Theme.heading(2) }
    Caption {
        Layout.topMargin: -6
        text: qsTr("The models of a vLLM, SGLang or other OpenAI-compatible server join the model picker. Chats with them leave this computer, unencrypted unless the address begins with https. Its key is kept in the system's keychain.")
        font: Theme.small
    }
    // No Layout, as those of Qt 6.4 can touch a row that is gone.
    Column {
        id: list
        Layout.fillWidth: true
        visible: root.endpoints.entries.length > 0
        spacing: 10

        Repeater {
            model: root.endpoints.entries

            RowLayout {
                id: row

                required property endpointEntry modelData

                width: list.width
                spacing: 12

                ColumnLayout {
                    spacing: 2

                    PlainText { Layout.fillWidth: true; text: row.modelData.address; font: Theme.strong }
                    Caption { text: row.modelData.detail; color: row.modelData.faulty ? Theme.danger : Theme.secondary }
                }
                TextButton {
                    text: qsTr("Remove")
                    onClicked: root.endpoints.remove(row.modelData.address)
                    Accessible.name: qsTr("Remove %1").arg(row.modelData.address)
                }
            }
        }
    }
    RowLayout {
        spacing: 8

        Field {
            id: address
            Layout.fillWidth: true
            placeholderText: "http://cluster:8000/v1"
            onAccepted: root.submit()
            Accessible.name: qsTr("Engine's address")
        }
        Field {
            id: key
            Layout.preferredWidth: 120
            echoMode: TextInput.Password
            placeholderText: qsTr("Key, if any")
            onAccepted: root.submit()
            Accessible.description: qsTr("Engine's key")
            Accessible.passwordEdit: true
        }
        TextButton {
            id: add
            text: root.endpoints.adding ? qsTr("Connecting…") : qsTr("Add engine")
            enabled: address.text.trim() !== "" && !root.endpoints.adding
            onClicked: root.submit()
        }
    }
    Banner {
        Layout.fillWidth: true
        visible: message !== ""
        message: root.endpoints.problem
    }
}
