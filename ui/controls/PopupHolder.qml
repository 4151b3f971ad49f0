import QtQuick
import QtQuick.Templates as T

// Lets OnDemand make a popup, which is no item.
Item {
    property T.Popup popup
}
