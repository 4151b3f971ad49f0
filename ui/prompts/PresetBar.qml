pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// Chooses, saves and manages the presets.
ColumnLayout {
    id: root

    required property Presets presets
    property string naming // "new" or "rename", while a name is being typed
    property string problem

    function askForName(purpose: string): void {
        naming = purpose;
        name.text = purpose === "rename" ? presets.current : "";
        name.selectAll();
        name.forceActiveFocus();
    }

    function endNaming(): void {
        naming = "";
        problem = "";
        choice.forceActiveFocus();
    }

    spacing: 6

    RowLayout {
        visible: root.naming === ""
        spacing: 4

        Choice {
            id: choice
            Layout.fillWidth: true
            title: qsTr("Preset")
            labels: [qsTr("No preset"), ...root.presets.names]
            place: Array.from(root.presets.names).indexOf(root.presets.current) + 1
            onPicked: place => root.presets.choose(root.presets.names[place - 1] ?? "")
        }
        IconButton {
            symbol: "plus"
            text: qsTr("Save as a preset")
            onClicked: root.askForName("new")
        }
        IconButton {
            id: more
            visible: root.presets.current !== ""
            symbol: "more"
            text: qsTr("Manage the preset")
            onClicked: menu.popup(more, more.width - menu.width, more.height + 4)
        }
    }
    RowLayout {
        visible: root.naming !== ""
        spacing: 8

        Field {
            id: name
            Layout.fillWidth: true
            maximumLength: 80
            placeholderText: qsTr("Name of the preset")
            onAccepted: save.clicked()
            Keys.onEscapePressed: root.endNaming()
            Accessible.name: placeholderText
        }
        TextButton {
            id: save
            text: qsTr("Save")
            fill: Theme.accent
            onClicked: {
                root.problem = root.naming === "new" ? root.presets.saveAs(name.text) : root.presets.rename(name.text);
                if (root.problem === "")
                    root.endNaming();
            }
        }
    }
    Caption { text: root.problem; color: Theme.danger; Accessible.role: Accessible.AlertMessage }
    RowLayout {
        visible: root.naming === "" && (root.presets.modified || root.presets.undoable || root.presets.isDefault)
        spacing: 0

        component Link: TextButton { implicitHeight: 28; framed: false; ink: Theme.accent }

        Caption {
            text: {
                if (root.presets.modified)
                    return qsTr("Modified");
                return root.presets.undoable ? qsTr("The settings were replaced") : qsTr("New chats start with it");
            }
        }
        Link { visible: root.presets.modified; text: qsTr("Update the preset"); onClicked: root.presets.update() }
        Link { visible: root.presets.modified; text: qsTr("Revert"); onClicked: root.presets.choose(root.presets.current) }
        Link { visible: root.presets.undoable; text: qsTr("Undo"); onClicked: root.presets.undo() }
    }

    ActionMenu {
        id: menu
        title: more.text

        MenuEntry {
            symbol: root.presets.isDefault ? "close" : "check"
            text: root.presets.isDefault ? qsTr("Start new chats without it") : qsTr("Start new chats with it")
            onTriggered: root.presets.isDefault = !root.presets.isDefault
        }
        MenuEntry {
            symbol: "pencil"
            text: qsTr("Rename")
            onPicked: root.askForName("rename")
        }
        MenuEntry {
            symbol: "bin"
            text: qsTr("Delete")
            onPicked: removal.ask("", qsTr("Chats that use “%1” keep their settings.").arg(root.presets.current))
        }
    }
    Confirmation {
        id: removal
        question: qsTr("Delete this preset?")
        verb: qsTr("Delete the preset")
        onConfirmed: root.presets.remove()
    }
}
