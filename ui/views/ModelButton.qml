import QtQuick
import QtQuick.Controls.Basic
import QtQuick.Layouts
import Dray

AbstractButton {
    id: root

    required property CurrentModel model
    required property Outlook outlook
    readonly property bool arriving: model.downloading || model.loading
    // While the settings are open, the bar shows what they would do.
    readonly property bool previews: outlook.watched && outlook.planned && (outlook.reloadable || !model.ready)

    implicitWidth: implicitContentWidth + leftPadding + rightPadding
    implicitHeight: Theme.controlHeight
    leftPadding: 8
    rightPadding: 8
    hoverEnabled: true
    focusPolicy: Qt.TabFocus
    Accessible.role: Accessible.ButtonMenu
    Accessible.name: qsTr("Model")
    Accessible.description: model.title
    Accessible.onPressAction: clicked()

    contentItem: RowLayout {
        spacing: 10

        PlainText {
            Layout.fillWidth: true
            text: root.model.name ? root.model.title : qsTr("No model")
            font: Theme.strong
        }
        PlainText {
            visible: text !== ""
            text: root.model.quantisation
            font: Theme.small
            color: Theme.secondary
        }
        MemoryBar {
            visible: !root.model.remote && (root.arriving || root.model.ready || root.previews)
            shares: root.arriving ? [root.model.fraction] : root.previews ? root.outlook.shares : root.model.memoryShares
            Accessible.name: root.arriving ? root.model.waitTitle : root.previews ? root.outlook.summary : root.model.memory
        }
        PlainText {
            visible: root.model.name !== "" && !root.model.ready
            text: {
                const percent = Math.floor(100 * root.model.fraction);
                if (root.model.remote)
                    return root.model.loading ? qsTr("Connecting") : "";
                if (root.model.downloading)
                    return qsTr("Downloading %1%").arg(percent);
                if (root.model.checking)
                    return qsTr("Checking");
                return root.model.loading ? qsTr("Loading %1%").arg(percent) : qsTr("Not loaded");
            }
            font: Theme.caption
            color: Theme.secondary
        }
        Icon {
            name: "chevron-down"
            color: Theme.secondary
        }
    }
    background: Rectangle {
        radius: Theme.controlRadius
        color: root.hovered ? Theme.hover : "transparent"

        FocusRing { visible: root.visualFocus }
    }
}
