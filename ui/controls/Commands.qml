pragma Singleton
import QtQuick

// Every Command that exists, and the headings that they are listed under.
QtObject {
    readonly property string conversation: qsTr("Conversation")
    readonly property string chats: qsTr("Chats")
    readonly property string models: qsTr("Models")
    readonly property string window: qsTr("Window")
    readonly property var all: new Set()

    function add(command: QtObject): void {
        all.add(command);
    }

    function remove(command: QtObject): void {
        all.delete(command);
    }

    // The names and keys under a heading, by name.
    function under(group: string): var {
        const keys = new Map();
        for (const command of all) {
            if (command.group === group)
                keys.set(command.name, command.keys);
        }
        return Array.from(keys, pair => ({ name: pair[0], keys: pair[1] })).sort((a, b) => a.name.localeCompare(b.name));
    }
}
