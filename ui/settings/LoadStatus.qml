import QtQuick
import QtQuick.Layouts
import Dray

// What stands in the way of the settings or comes with them, and how to make them take effect.
ColumnLayout {
    id: root

    required property Session session
    required property bool chatHidden // and with it, the banner of a load that failed
    readonly property string trouble: outlook.obstacle || (chatHidden ? session.model.failure : "")
    readonly property Outlook outlook: session.outlook
    readonly property bool unloads: session.model.loading || (session.model.ready && !outlook.reloadable)

    spacing: 12

    ScrollPane {
        Layout.fillWidth: true
        implicitHeight: Math.min(contentHeight, root.Window.height / 4)
        contentHeight: banner.height
        visible: banner.message !== ""

        Banner {
            id: banner
            width: root.width
            message: root.trouble || root.outlook.notes
            notice: root.trouble === ""
            compact: true
        }
    }
    RowLayout {
        spacing: 12

        Caption { text: root.outlook.status }
        TextButton {
            symbol: root.unloads ? "eject" : ""
            text: root.unloads ? qsTr("Unload") : root.outlook.reloadable ? qsTr("Reload now") : qsTr("Load")
            fill: root.outlook.reloadable ? Theme.accent : "transparent"
            visible: !root.session.model.downloading
            enabled: root.unloads || (root.outlook.idle && root.outlook.obstacle === "")
            onClicked: root.unloads ? root.session.eject() : root.session.reload()
        }
    }
}
