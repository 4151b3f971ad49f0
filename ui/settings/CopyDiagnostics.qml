import QtQuick
import Dray

TextButton {
    id: root

    required property Session session

    symbol: thanks.running ? "check" : "copy"
    text: thanks.running ? qsTr("Copied") : qsTr("Copy diagnostics")
    onClicked: session.copyDiagnostics()

    Timer { id: thanks; interval: Theme.confirmation }

    Connections {
        target: root.session
        function onDiagnosticsCopied(): void { thanks.restart(); }
    }
}
