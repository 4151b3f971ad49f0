import QtQuick
import QtQuick.Controls.Basic
import Dray

// A menu of MenuEntry items and further menus.
Menu {
    implicitWidth: 248
    padding: 6
    margins: 8
    overlap: 4
    delegate: MenuEntry { symbol: "folder" }
    background: FloatingCard {}
    Component.onCompleted: {
        contentItem.Accessible.role = Accessible.PopupMenu;
        contentItem.Accessible.name = title;
    }
}
