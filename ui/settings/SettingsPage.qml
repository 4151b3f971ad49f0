import QtQuick
import QtQuick.Layouts
import Dray

// The defaults for all models, and what concerns no one model.
Sheet {
    id: root

    required property Session session
    readonly property SettingsForm form: session.defaults
    readonly property bool hasModel: session.model.name !== "" && !session.model.remote
    // The chosen model's forecast stands beside the form, or else above it, with its status at the foot.
    readonly property bool beside: hasModel && width >= 860
    readonly property bool above: hasModel && !beside
    readonly property real formWidth: Math.min(520, width - 2 * Theme.gutter - (beside ? Theme.panelWidth : 0))
    readonly property real formX: Math.round((width - formWidth - (beside ? Theme.panelWidth : 0)) / 2)
    readonly property var idleMinutes: [0, 5, 15, 60]
    readonly property var savedStatesGib: [0, 2, 8, 32]

    function askForToken(): void {
        column.ensurePolished();
        pane.scrollTo(column.y + tokenForm.y - 24);
        tokenForm.takeFocus();
    }

    title: qsTr("Settings")
    color: Theme.background

    ScrollPane {
        id: pane
        y: Theme.barHeight
        width: root.width
        height: (root.above ? status.y - 12 : root.height) - y
        contentHeight: column.y + column.implicitHeight + 32

        ColumnLayout {
            id: column
            x: root.formX
            y: root.above ? forecast.height + 32 : 8
            width: root.formWidth
            spacing: 16

            Banner {
                Layout.fillWidth: true
                visible: message !== ""
                message: root.session.preferences.problem
            }
            PlainText { text: qsTr("Defaults for all models"); font: Theme.heading(2) }
            Caption {
                Layout.topMargin: -10
                text: qsTr("A model follows these, except where it has settings of its own.")
                font: Theme.small
            }
            PlainText { Layout.bottomMargin: -10; text: qsTr("Devices") }
            DeviceList { form: root.form }
            ColumnLayout {
                enabled: root.session.outlook.surveyed
                spacing: 16

                DialRow { dial: root.form.gpuLayers }
                DialRow { dial: root.form.cpuExperts }
                DialRow { dial: root.form.context }
                DialRow { dial: root.form.cacheType }
                DialRow { dial: root.form.memoryLimit }
                DialRow { dial: root.form.threads }
            }

            Hairline { Layout.topMargin: 8; Layout.bottomMargin: 8 }
            PlainText { text: detail.title; font: Theme.heading(2); Accessible.ignored: true }
            Caption {
                Layout.topMargin: -10
                text: qsTr("More detail shows a model small print, and takes about four times the time and context for each step. Pictures already sent keep theirs.")
                font: Theme.small
            }
            Segments {
                id: detail
                Layout.fillWidth: true
                title: qsTr("Picture detail")
                labels: [qsTr("Low"), qsTr("Medium"), qsTr("Full")]
                place: root.session.preferences.pictureDetail
                onPicked: place => root.session.preferences.pictureDetail = place
            }

            Hairline { Layout.topMargin: 8; Layout.bottomMargin: 8 }
            PlainText { text: idle.title; font: Theme.heading(2); Accessible.ignored: true }
            Caption {
                Layout.topMargin: -10
                text: qsTr("Frees the memory for other programs. The next message loads the model again.")
                font: Theme.small
            }
            Segments {
                id: idle
                Layout.fillWidth: true
                title: qsTr("Unload when idle")
                labels: [qsTr("Never"), qsTr("After 5 min"), qsTr("After 15 min"), qsTr("After 1 h")]
                place: root.idleMinutes.indexOf(root.session.preferences.idleMinutes)
                onPicked: place => root.session.preferences.idleMinutes = root.idleMinutes[place]
            }

            Hairline { Layout.topMargin: 8; Layout.bottomMargin: 8 }
            PlainText { text: savedStates.title; font: Theme.heading(2); Accessible.ignored: true }
            Caption {
                Layout.topMargin: -10
                text: qsTr("What a model has read of a long chat is kept on disk, so that it need not read it again. The chats that you used longest ago make way.")
                font: Theme.small
            }
            Segments {
                id: savedStates
                Layout.fillWidth: true
                title: qsTr("Disk space for quick reopening")
                labels: [qsTr("None"), qsTr("2 GiB"), qsTr("8 GiB"), qsTr("32 GiB")]
                place: root.savedStatesGib.indexOf(root.session.preferences.savedStatesGib)
                onPicked: place => root.session.preferences.savedStatesGib = root.savedStatesGib[place]
            }

            Hairline { Layout.topMargin: 8; Layout.bottomMargin: 8 }
            ServerSection { session: root.session }

            Hairline { Layout.topMargin: 8; Layout.bottomMargin: 8 }
            RemoteSection { endpoints: root.session.endpoints }

            Hairline { Layout.topMargin: 8; Layout.bottomMargin: 8 }
            TokenForm {
                id: tokenForm
                token: root.session.token
                onHeightChanged: {
                    if (token.problem !== "")
                        pane.reveal(tokenForm, 16);
                }
            }

            Hairline { Layout.topMargin: 8; Layout.bottomMargin: 8 }
            PlainText { text: qsTr("Bug reports"); font: Theme.heading(2) }
            Caption {
                Layout.topMargin: -10
                text: qsTr("The version, devices, settings, plan and recent timings, with nothing from your chats and no access token.")
                font: Theme.small
            }
            CopyDiagnostics { session: root.session }
        }
    }

    ColumnLayout {
        id: forecast
        parent: root.beside ? root : pane.contentItem
        x: root.formX + (root.beside ? root.formWidth + 40 : 0)
        y: root.beside ? Theme.barHeight + 12 : 8
        width: root.beside ? Theme.panelWidth - 40 : root.formWidth
        visible: root.hasModel
        spacing: 12

        Caption {
            text: (root.session.modelSettings.customised ? qsTr("%1, with its own settings over these")
                                                         : qsTr("%1, with these settings")).arg(root.session.model.title)
            font: Theme.section
        }
        ForecastCard { Layout.fillWidth: true; outlook: root.session.outlook }
    }

    Hairline {
        y: pane.y + pane.height
        width: root.width
        visible: root.above
    }
    LoadStatus {
        id: status
        x: forecast.x
        y: root.beside ? forecast.y + forecast.height + 12 : root.height - height - 12
        width: forecast.width
        visible: root.hasModel
        session: root.session
        chatHidden: true
    }
}
