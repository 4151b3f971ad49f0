import QtQuick
import QtQuick.Layouts
import Dray

// The model button, the conversation or a welcome in its place, and the message box.
Item {
    id: root

    required property Session session
    required property bool sidebarShown
    required property string panel // the settings that are open beside it
    readonly property CurrentModel model: session.model
    readonly property bool fresh: session.conversation === ""
    readonly property bool firstRun: fresh && model.name === ""
    readonly property real columnWidth: Math.min(Theme.columnWidth, width - 2 * Theme.gutter)

    signal sidebarRequested
    signal panelRequested(string name)

    // Typing or pasting after a click on a reply still goes to the message box.
    Keys.onPressed: event => {
        event.accepted = event.text > " " && event.key !== Qt.Key_Delete && !(event.modifiers & Qt.ControlModifier);
        if (event.accepted)
            box.type(event.text);
        else if (event.matches(StandardKey.Paste))
            box.paste();
    }

    Connections {
        target: root.session
        function onConversationChanged(): void { box.takeFocus(); }
        function onFocusReturned(): void { box.takeFocus(); }
        function onModelNeeded(): void { picker.open(); }
    }

    Command {
        name: qsTr("Choose a model")
        group: Commands.models
        sequence: "Ctrl+M"
        enabled: root.visible
        onActivated: picker.open()
    }
    ConversationCommands { session: root.session; ownsEscape: !picker.visible && root.session.transcript.editing === "" }

    RowLayout {
        id: bar
        x: 12
        width: Math.min(implicitWidth, root.width - 64)
        height: Theme.barHeight
        spacing: 2

        IconButton {
            visible: !root.sidebarShown
            symbol: "sidebar"
            text: qsTr("Show the sidebar")
            onClicked: root.sidebarRequested()
        }
        IconButton {
            visible: !root.sidebarShown
            symbol: "plus"
            text: qsTr("New chat")
            onClicked: root.session.open("")
        }
        ModelButton {
            Layout.fillWidth: true
            model: root.model
            outlook: root.session.outlook
            onClicked: picker.visible ? picker.close() : picker.open()

            ModelPicker {
                id: picker
                y: parent.height + 4
                width: Math.min(480, root.width - 32)
                height: Math.min(implicitHeight, root.height - Theme.barHeight - 8)
                session: root.session
                onClosed: box.takeFocus()
            }
        }
    }

    IconButton {
        anchors.right: parent.right
        anchors.rightMargin: 14
        anchors.verticalCenter: bar.verticalCenter
        visible: root.model.name !== ""
        symbol: "sliders"
        text: qsTr("Model settings")
        checked: root.panel === "model"
        onClicked: root.panelRequested("model")
    }

    Item {
        anchors.top: bar.bottom
        anchors.bottom: dock.top
        width: root.width

        TranscriptView {
            anchors.fill: parent
            visible: !root.fresh
            session: root.session
            columnWidth: root.columnWidth
        }
        FirstRun {
            anchors.fill: parent
            visible: root.firstRun
            session: root.session
            columnWidth: root.columnWidth
            onChosen: box.takeFocus()
            onOtherRequested: picker.askForName()
        }
        PlainText {
            anchors.horizontalCenter: parent.horizontalCenter
            anchors.bottom: parent.bottom
            anchors.bottomMargin: 24
            visible: root.fresh && !root.firstRun
            text: qsTr("What is on your mind?")
            font: Theme.display
        }
    }

    ColumnLayout {
        id: dock
        x: Math.round((root.width - width) / 2)
        y: root.fresh && !root.firstRun ? Math.round(Math.min(root.height * 0.42, root.height - height - 20))
                                        : root.height - height - 20
        width: root.columnWidth + 24
        spacing: 8

        ChatBanners { Layout.fillWidth: true; session: root.session }
        MessageBox {
            id: box
            Layout.fillWidth: true
            session: root.session
            maximumLines: root.height < 600 ? 5 : 8
            settingsShown: root.panel === "chat"
            onSettingsRequested: root.panelRequested("chat")
        }
        RowLayout {
            Layout.margins: 12
            Layout.bottomMargin: 0
            visible: root.model.downloading && !root.session.busy
            spacing: 20

            WaitLine {
                title: root.model.waitTitle
                detail: root.model.waitDetail
                timeLeft: root.model.timeLeft
                fraction: root.model.fraction
            }
            TextButton {
                text: qsTr("Pause")
                onClicked: root.session.eject()
            }
        }
    }
}
