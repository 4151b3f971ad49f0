pragma ComponentBehavior: Bound
import QtQuick
import Dray

// The settings that open beside the conversation. Each is made when it is first shown.
Item {
    id: root

    required property Session session
    required property bool floats // over the conversation
    property string shown

    signal closeRequested
    signal defaultsRequested
    signal promptRequested

    function enter(name: string): void {
        shown = name;
        (name === "model" ? modelPanel : chatPanel).item().forceActiveFocus();
    }

    OnDemand {
        id: modelPanel

        ModelPanel {
            anchors.fill: root
            visible: root.shown === "model"
            session: root.session
            floats: root.floats
            onCloseRequested: root.closeRequested()
            onDefaultsRequested: root.defaultsRequested()
        }
    }
    OnDemand {
        id: chatPanel

        ChatPanel {
            anchors.fill: root
            visible: root.shown === "chat"
            session: root.session
            onCloseRequested: root.closeRequested()
            onPromptRequested: root.promptRequested()
        }
    }
}
