import QtQuick
import QtQuick.Layouts
import Dray

// The chosen model's own settings, beside the conversation.
Sheet {
    id: root

    required property Session session
    required property bool floats // over the conversation
    readonly property SettingsForm form: session.modelSettings
    // With room enough, the forecast stays in sight while the rest scrolls.
    readonly property bool pinned: height - card.height > 480

    signal defaultsRequested

    function reveal(section: Item): void {
        column.ensurePolished();
        if (section.visible)
            pane.reveal(section, 48);
    }

    title: qsTr("Model settings")
    color: Theme.sidebar

    Rectangle { width: 1; height: parent.height; color: Theme.hairline }

    ForecastCard {
        id: card
        parent: root.pinned ? root : pane.contentItem
        x: 20
        y: root.pinned ? Theme.barHeight : 0
        width: root.width - 40
        outlook: root.session.outlook
    }

    ScrollPane {
        id: pane
        y: Theme.barHeight + (root.pinned ? card.height + 8 : 0)
        width: root.width
        height: foot.y - y
        contentHeight: column.y + column.implicitHeight

        ColumnLayout {
            id: column
            x: 20
            y: root.pinned ? 8 : card.height + 16
            width: root.width - 40
            visible: !root.session.model.remote
            spacing: 0

            ColumnLayout {
                Layout.bottomMargin: 20
                enabled: root.session.outlook.surveyed
                spacing: 16

                DialRow { dial: root.form.gpuLayers }
                DialRow { dial: root.form.cpuExperts }
                DialRow { dial: root.form.context }
                DialRow { dial: root.form.memoryLimit }
            }
            FoldButton {
                id: devicesFold
                text: qsTr("Devices")
                aside: root.form.deviceSummary
                own: root.form.ownDevices
                onToggled: root.reveal(devices)
            }
            DeviceList {
                id: devices
                Layout.bottomMargin: 12
                visible: devicesFold.checked
                form: root.form
            }
            FoldButton {
                id: advancedFold
                text: qsTr("Advanced")
                aside: own ? qsTr("Changed") : ""
                own: root.form.cacheType.own || root.form.threads.own
                onToggled: root.reveal(advanced)
            }
            ColumnLayout {
                id: advanced
                Layout.bottomMargin: 20
                visible: advancedFold.checked
                spacing: 16

                DialRow { dial: root.form.cacheType }
                DialRow { dial: root.form.threads }
                CopyDiagnostics { session: root.session }
            }
            FoldButton {
                checkable: false
                text: qsTr("Defaults for all models")
                onClicked: root.defaultsRequested()
            }
            Hairline { visible: root.form.customised }
            RowLayout {
                Layout.topMargin: 12
                Layout.bottomMargin: 12
                visible: root.form.customised
                spacing: 12

                Caption { text: qsTr("Its own values are in colour.") }
                TextButton {
                    text: qsTr("Reset all")
                    onClicked: {
                        nextItemInFocusChain(false).forceActiveFocus(focusReason);
                        root.form.resetAll();
                    }
                }
            }
        }
    }

    ColumnLayout {
        id: foot
        y: root.height - height
        width: root.width
        spacing: 0

        Hairline {}
        LoadStatus {
            Layout.margins: 12
            Layout.leftMargin: 20
            Layout.rightMargin: 20
            session: root.session
            chatHidden: root.floats
        }
    }
}
