pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// How this conversation's replies are made, beside it.
Sheet {
    id: root

    required property Session session
    readonly property ChatSettings settings: session.chatSettings

    signal promptRequested

    title: qsTr("Chat settings")
    color: Theme.sidebar

    Rectangle { width: 1; height: parent.height; color: Theme.hairline }

    ScrollPane {
        y: Theme.barHeight
        width: root.width
        height: root.height - y
        contentHeight: column.implicitHeight + 12

        ColumnLayout {
            id: column
            x: 20
            width: root.width - 40
            spacing: 0

            PresetBar { Layout.bottomMargin: 20; presets: root.session.presets }
            PlainText { Layout.bottomMargin: 6; text: instructions.name; Accessible.ignored: true }
            TextBox {
                id: instructions
                Layout.fillWidth: true
                Layout.bottomMargin: 20
                name: qsTr("System prompt")
                placeholder: qsTr("How the model should answer")
                minimumHeight: 88
                maximumLines: 12
                value: root.settings.systemPrompt
                onEdited: text => root.settings.systemPrompt = text
            }
            NumberRows { settings: root.settings; entries: root.settings.usual }
            FoldButton {
                id: moreFold
                text: qsTr("More sampling")
                aside: own ? qsTr("Changed") : ""
                own: root.settings.unusualChanged
            }
            NumberRows { visible: moreFold.checked; settings: root.settings; entries: root.settings.unusual }
            PlainText { visible: moreFold.checked; text: stops.name; Accessible.ignored: true }
            TextBox {
                id: stops
                Layout.fillWidth: true
                Layout.topMargin: 6
                Layout.bottomMargin: 20
                visible: moreFold.checked
                name: qsTr("Stop strings")
                placeholder: qsTr("One a line; \\n is a line end")
                value: root.settings.stopStrings
                onEdited: text => root.settings.stopStrings = text
            }
            Hairline {}
            PlainText { Layout.topMargin: 16; text: overflow.title; Accessible.ignored: true }
            Segments {
                id: overflow
                Layout.fillWidth: true
                Layout.topMargin: 6
                Layout.bottomMargin: 20
                title: qsTr("When the context is full")
                labels: [qsTr("Ask"), qsTr("Leave out old turns")]
                place: root.settings.dropsOldTurns ? 1 : 0
                onPicked: place => root.settings.dropsOldTurns = place === 1
            }
            FoldButton {
                checkable: false
                text: qsTr("Exact prompt and template")
                aside: own ? qsTr("Replaced") : ""
                own: root.session.prompt.replaced
                onClicked: root.promptRequested()
            }
        }
    }
}
