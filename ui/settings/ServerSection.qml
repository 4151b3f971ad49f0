import QtQuick
import QtQuick.Layouts
import Dray

ColumnLayout {
    id: root

    required property Session session
    readonly property ServerForm server: session.server

    spacing: 12

    PlainText { text: sharing.title; font: Theme.heading(2); Accessible.ignored: true }
    Caption {
        Layout.topMargin: -6
        text: qsTr("Editors, agents and scripts on this computer can use the chosen model, as they would OpenAI's. Their requests take turns with your chats, and are not kept.")
        font: Theme.small
    }
    RowLayout {
        spacing: 8

        Segments {
            id: sharing
            Layout.fillWidth: true
            title: qsTr("Share with other programs")
            labels: [qsTr("Not shared"), qsTr("Shared")]
            place: root.server.on ? 1 : 0
            onPicked: place => root.server.on = place === 1
        }
        PlainText { Layout.leftMargin: 8; text: qsTr("Port"); Accessible.ignored: true }
        Field {
            Layout.preferredWidth: 76
            text: root.server.port
            inputMethodHints: Qt.ImhDigitsOnly
            onEditingFinished: root.server.enterPort(text)
            Accessible.name: qsTr("Port")
        }
    }
    RowLayout {
        visible: root.server.url !== ""
        spacing: 8

        Caption { text: (root.server.busy ? qsTr("Answering at %1") : qsTr("Listening at %1")).arg(root.server.url) }
        TextButton {
            text: qsTr("Copy address")
            onClicked: root.session.copy(root.server.url)
        }
    }
    Banner {
        Layout.fillWidth: true
        visible: message !== ""
        message: root.server.problem
    }
}
