import QtQuick
import QtQuick.Layouts
import Dray

// One setting: its name and value, a slider or a choice, and what that comes to.
ColumnLayout {
    id: root

    required property Dial dial
    readonly property bool choice: dial.labels.length > 0

    visible: dial.shown
    spacing: choice ? 6 : 0

    RowLayout {
        Layout.minimumHeight: 24
        spacing: 4

        PlainText {
            Layout.fillWidth: true
            text: root.dial.title
            Accessible.ignored: true
        }
        PlainText {
            text: root.dial.value
            font: Theme.small
            color: root.dial.own ? Theme.accent : Theme.secondary
        }
        IconButton {
            id: reset
            Layout.rightMargin: -4
            implicitWidth: 24
            visible: text !== ""
            symbol: "undo"
            text: root.dial.resetName
            onClicked: {
                // The button may go, and the keyboard must not go with it.
                if (activeFocus)
                    nextItemInFocusChain().forceActiveFocus(Qt.TabFocusReason);
                root.dial.reset();
            }
        }
    }
    StepSlider {
        Layout.fillWidth: true
        visible: !root.choice
        steps: root.dial.steps
        place: root.dial.position
        onPicked: place => root.dial.moveTo(place)
        Accessible.name: root.dial.title
        Accessible.description: root.dial.value + ". " + root.dial.hint
    }
    Segments {
        Layout.fillWidth: true
        visible: root.choice
        title: root.dial.title
        labels: root.dial.labels
        place: root.dial.position
        onPicked: place => root.dial.moveTo(place)
    }
    Caption {
        Layout.topMargin: 2
        text: root.dial.hint
    }
}
