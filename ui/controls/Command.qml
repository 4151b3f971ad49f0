import QtQuick
import Dray

// A shortcut with a name, which the list of shortcuts shows for as long as it exists. Keys that a control handles
// itself are listed by one that is never enabled.
Shortcut {
    id: root

    required property string name
    property string group: Commands.conversation
    property string keys: sequences.length > 0 ? Array.from(sequences).join(", ") : nativeText

    Component.onCompleted: Commands.add(root)
    Component.onDestruction: Commands.remove(root)
}
