import QtQuick
import Dray

// Asks before the window closes on a reply that is under way.
Item {
    id: root

    property bool agreed: false

    signal quitRequested

    function ask(): void {
        question.ask("", qsTr("What it has written so far is kept, and you can let it continue later."));
    }

    Confirmation {
        id: question
        question: qsTr("Quit in the middle of a reply?")
        verb: qsTr("Quit")
        onConfirmed: {
            root.agreed = true;
            root.quitRequested();
        }
    }
}
