pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// A chat or a folder. Its menu's button shows under the pointer, and while it has the keyboard.
SideRow {
    id: root

    required property int index
    required property string conversation // empty for a folder
    required property string title
    required property string folder
    required property bool busy
    required property bool pinned
    required property bool folded
    readonly property bool isFolder: conversation === ""
    readonly property int indent: isFolder || pinned || folder === "" ? 0 : Theme.indent
    readonly property bool offersMenu: pointedAt || activeFocus
    readonly property int endPadding: offersMenu || busy ? 13 : 20
    property bool renaming: false

    signal menuRequested
    signal renamed(string name) // with its own title, if that was called off

    height: 34
    leftPadding: mirrored ? endPadding : 20 + indent
    rightPadding: mirrored ? 20 + indent : endPadding
    text: title
    Keys.onMenuPressed: menuRequested()
    Accessible.description: {
        if (isFolder)
            return folded ? qsTr("Folder, folded") : qsTr("Folder, unfolded");
        return pinned ? qsTr("Pinned") : folder;
    }

    contentItem: RowLayout {
        visible: !root.renaming
        spacing: 8

        Icon {
            visible: root.isFolder
            name: !root.folded ? "chevron-down" : root.mirrored ? "chevron-left" : "chevron-right"
            color: Theme.secondary
        }
        PlainText {
            Layout.fillWidth: true
            text: root.title
            font: root.isFolder ? Theme.button : Theme.label
            // At the sidebar's own edge, whichever way the title is written.
            horizontalAlignment: Text.AlignLeft
            Accessible.ignored: true
        }
        Rectangle {
            Layout.margins: 6
            visible: root.busy
            implicitWidth: 8
            implicitHeight: 8
            radius: 4
            color: Theme.accent
            Accessible.role: Accessible.Indicator
            Accessible.name: qsTr("Replying")
        }
        Item {
            visible: root.offersMenu
            implicitWidth: 28
            implicitHeight: 28

            When {
                holds: root.offersMenu

                IconButton {
                    focusPolicy: Qt.NoFocus
                    symbol: "more"
                    text: qsTr("Actions")
                    onClicked: root.menuRequested()
                }
            }
        }
    }

    TapHandler {
        acceptedButtons: Qt.RightButton
        onTapped: root.menuRequested()
    }

    When {
        holds: root.renaming

        Field {
            function finish(name: string): void {
                if (!root.renaming)
                    return;
                const row = root; // this field goes at once, and a folder's row with its name
                row.renaming = false;
                row.renamed(name);
            }

            anchors.fill: root
            anchors.leftMargin: 10
            anchors.rightMargin: 10
            maximumLength: 200
            onEditingFinished: finish(text)
            Keys.onReturnPressed: finish(text)
            Keys.onEnterPressed: finish(text)
            Keys.onEscapePressed: finish(root.title)
            Keys.onShortcutOverride: event => event.accepted = event.key === Qt.Key_Escape
            Accessible.name: root.isFolder ? qsTr("Name") : qsTr("Title")
            Component.onCompleted: {
                text = root.title;
                selectAll();
                forceActiveFocus();
            }
        }
    }
}
