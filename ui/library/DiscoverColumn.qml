import QtQuick
import QtQuick.Layouts
import Dray

// The catalogue and the Hub's models, with the search that narrows them.
ColumnLayout {
    id: root

    required property Session session
    readonly property Discover discover: session.discover

    signal opened

    function takeFocus(): void {
        field.forceActiveFocus();
    }

    function open(name: string): void {
        session.repository.open(name);
        opened();
    }

    spacing: 8

    Connections {
        target: root.discover
        function onQueryChanged(): void {
            list.currentIndex = -1;
            list.positionViewAtBeginning();
        }
        function onNamed(name: string): void { root.open(name); }
    }

    SearchField {
        id: field
        Layout.fillWidth: true
        Layout.leftMargin: 16
        Layout.rightMargin: 16
        placeholderText: qsTr("Search Hugging Face, or paste a link")
        onTextChanged: root.discover.text = text
        onAccepted: root.discover.submit()
        Keys.onDownPressed: list.forceActiveFocus()
    }
    RowLayout {
        Layout.leftMargin: 16
        Layout.rightMargin: 16
        spacing: 6

        TextButton {
            text: qsTr("Fits this machine")
            checkable: true
            ink: checked ? Theme.accent : Theme.text
            onToggled: root.discover.fitting = checked
            Accessible.role: Accessible.CheckBox
        }
        TextButton {
            text: qsTr("Vision")
            checkable: true
            ink: checked ? Theme.accent : Theme.text
            onToggled: root.discover.vision = checked
            Accessible.role: Accessible.CheckBox
        }
        Choice {
            Layout.fillWidth: true
            Layout.maximumWidth: Math.ceil(implicitWidth)
            framed: false
            leftPadding: 6
            ink: Theme.secondary
            title: qsTr("Sort by")
            // In the order of SearchQuery::Order.
            labels: [qsTr("Trending"), qsTr("Popular"), qsTr("Liked"), qsTr("Recent")]
            place: root.discover.order
            onPicked: place => root.discover.order = place
        }
    }
    Caption {
        Layout.leftMargin: 18
        Layout.rightMargin: 16
        text: root.discover.vision ? qsTr("Dray shows pictures to SmolVLM and Kimi K2.5; other models chat in text.") : ""
    }
    EntryList {
        id: list

        readonly property bool wantsMore: visible && atYEnd && root.discover.more

        Layout.fillWidth: true
        Layout.fillHeight: true
        model: root.discover.entries
        selected: root.session.repository.name
        onPicked: name => root.open(name)
        Accessible.name: qsTr("Models to download")

        // The end of the list is known only once its new rows are laid out.
        Timer { interval: 50; running: list.wantsMore; onTriggered: root.discover.fetchMore() }
    }
    Caption {
        Layout.leftMargin: 26
        Layout.rightMargin: 16
        Layout.bottomMargin: 12
        text: root.discover.status
        font: Theme.small
    }
    Banner {
        Layout.fillWidth: true
        Layout.margins: 16
        Layout.topMargin: 0
        visible: message !== ""
        message: root.discover.problem
        compact: true
        remedy: qsTr("Retry")
        onRemedied: root.discover.fetchMore()
    }
}
