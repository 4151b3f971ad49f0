pragma Singleton
import QtQuick

// Every colour, font, shared size and duration. Spacing is on a grid of 4 px.
QtObject {
    property bool dark: false

    readonly property color background: dark ? "#17191A" : "#FCFCFB"
    readonly property color sidebar: dark ? "#111314" : "#F3F4F2"
    readonly property color card: dark ? "#202324" : "#FFFFFF"
    readonly property color tint: dark ? "#272B2C" : "#E9ECE9"
    readonly property color hover: dark ? "#14FFFFFF" : "#0D1B1F1E"
    readonly property color shade: dark ? "#99000000" : "#4D1B1F1E"
    readonly property color shadow: dark ? "#26000000" : "#051B1F1E"
    readonly property color text: dark ? "#E8EAE8" : "#1B1F1E"
    readonly property color secondary: dark ? "#9BA29F" : "#626A67"
    readonly property color hairline: dark ? "#2D3132" : "#E1E4E1"
    readonly property color outline: dark ? "#464C4D" : "#C5CAC6"
    readonly property color track: dark ? "#33383A" : "#DADEDA"
    readonly property color raised: dark ? "#3A4041" : "#FFFFFF"
    readonly property color knob: dark ? "#E8EAE8" : "#FFFFFF"
    readonly property color knobEdge: dark ? "#E8EAE8" : "#8E9692"
    readonly property color accent: dark ? "#4FBFA8" : "#0F6B5C"
    readonly property color accentText: dark ? "#0C1715" : "#FFFFFF"
    readonly property color selection: dark ? "#2A5A51" : "#BFE0D8"
    readonly property color danger: dark ? "#F0968B" : "#B03A2E"
    readonly property color dangerTint: dark ? "#2C1F1E" : "#FBF0EE"
    readonly property color ram: dark ? "#7FA3DE" : "#4F78BD"
    readonly property color disk: dark ? "#E0AE55" : "#C98A1B"
    readonly property color mark: dark ? "#33E0AE55" : "#33F0C040"
    // Keywords, strings, numbers, comments, titles, types and deletions.
    readonly property var syntax: dark
        ? ["#D2A0E8", "#6FCBB4", "#E8AE72", "#8C9491", "#8DB2F0", "#7CC4DC", "#F0968B"]
        : ["#8B3AA8", "#0F6B5C", "#A34A08", "#666E6B", "#2B5AAE", "#14688A", "#B03A2E"]

    readonly property string family: "Inter"
    readonly property font display: Qt.font({ family: family, pixelSize: 24, weight: Font.DemiBold })
    readonly property font body: Qt.font({ family: family, pixelSize: 15 })
    readonly property font label: Qt.font({ family: family, pixelSize: 14 })
    readonly property font strong: Qt.font({ family: family, pixelSize: 14, weight: Font.DemiBold })
    readonly property font small: Qt.font({ family: family, pixelSize: 13 })
    readonly property font button: Qt.font({ family: family, pixelSize: 13, weight: Font.Medium })
    readonly property font caption: Qt.font({ family: family, pixelSize: 12 })
    readonly property font section: Qt.font({ family: family, pixelSize: 12, weight: Font.Medium })
    property font code
    code.family: "JetBrains Mono"
    code.pixelSize: 13
    code.preferShaping: false // no ligatures: "<=" stays two characters
    readonly property int bodyLine: 23
    readonly property int smallLine: 21
    readonly property int captionLine: 17

    readonly property int controlHeight: 32
    readonly property int barHeight: 56
    readonly property int controlRadius: 8
    readonly property int cardRadius: 14
    readonly property int sidebarWidth: 248
    readonly property int panelWidth: 340
    readonly property int listWidth: 332
    readonly property int narrowestDetails: 480 // with less left, the library shows its list or a model, not both
    readonly property int narrowestChat: 440 // with less left, the model's settings open over the conversation
    readonly property int columnWidth: 740
    readonly property int gutter: 28
    readonly property int indent: 24
    readonly property int foldWidth: 860 // in a narrower window the sidebar folds away
    readonly property int wheelStep: 72

    readonly property int quick: 120
    readonly property int hintDelay: 500
    readonly property int confirmation: 1500
    readonly property int noticeTime: 10000

    // GPU, RAM and disk.
    function tier(index: int): color {
        return [accent, ram, disk][index];
    }

    function heading(level: int): font {
        return Qt.font({ family: family, pixelSize: [21, 18, 16][level - 1] ?? 15, weight: Font.DemiBold });
    }
}
