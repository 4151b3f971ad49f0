import QtQuick
import Dray

// The keys that concern the whole window.
Item {
    id: root

    required property Session session
    required property WindowPlace place

    signal pageToggled(string page)
    signal sidebarToggled
    signal keysRequested
    signal quitRequested

    component ModelCommand: Command { group: Commands.models }
    component WindowCommand: Command { group: Commands.window }

    ModelCommand { name: qsTr("Open a model file"); sequence: "Ctrl+O"; onActivated: root.session.fileDialogRequested() }
    ModelCommand { name: qsTr("Library"); sequence: "Ctrl+L"; onActivated: root.pageToggled("library") }
    ModelCommand { name: qsTr("Downloads"); sequence: "Ctrl+J"; onActivated: root.pageToggled("downloads") }
    ModelCommand { name: qsTr("Unload the model"); sequence: "Ctrl+E"; onActivated: root.session.eject() }

    WindowCommand { name: qsTr("Settings"); sequence: "Ctrl+,"; onActivated: root.pageToggled("settings") }
    WindowCommand { name: qsTr("Show or hide the sidebar"); sequence: "Ctrl+B"; onActivated: root.sidebarToggled() }
    WindowCommand {
        name: qsTr("Light or dark theme")
        sequence: "Ctrl+Shift+L"
        onActivated: root.session.preferences.scheme = Theme.dark ? Preferences.Light : Preferences.Dark
    }
    // On some keyboards one press is both.
    WindowCommand {
        name: qsTr("Zoom in")
        sequences: ["Ctrl++", "Ctrl+="]
        onActivated: root.place.zoom(1)
        onActivatedAmbiguously: root.place.zoom(1)
    }
    WindowCommand { name: qsTr("Zoom out"); sequence: "Ctrl+-"; onActivated: root.place.zoom(-1) }
    WindowCommand { name: qsTr("Zoom back to normal"); sequence: "Ctrl+0"; onActivated: root.place.zoom(0) }
    WindowCommand { name: qsTr("Keyboard shortcuts"); sequences: ["F1", "Ctrl+/"]; onActivated: root.keysRequested() }
    WindowCommand { name: qsTr("Close a page, a panel or a dialog"); sequence: "Esc"; enabled: false }
    WindowCommand { name: qsTr("Quit"); sequence: "Ctrl+Q"; onActivated: root.quitRequested() }
}
