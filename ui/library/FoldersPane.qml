pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Layouts
import Dray

// Where models are looked for, and where downloads go.
DetailPane {
    id: root

    required property Session session
    readonly property MyModels models: session.myModels

    Caption {
        width: root.columnWidth
        text: qsTr("Models of Hugging Face's tools, llama.cpp, LM Studio, Ollama, Jan and GPT4All appear by themselves.")
        font: Theme.small
    }
    PlainText { topPadding: 16; text: qsTr("Downloads go to"); font: Theme.strong }
    DownloadFolder { width: root.columnWidth; downloads: root.session.downloads }
    PlainText { topPadding: 20; text: qsTr("Also look in"); font: Theme.strong }
    Column {
        Repeater {
            model: root.models.folders

            Item {
                id: row

                required property string entry

                width: root.columnWidth
                height: 40

                Hairline { width: row.width }
                RowLayout {
                    anchors.fill: parent

                    PlainText { Layout.fillWidth: true; text: row.entry; font: Theme.small; elide: Text.ElideMiddle }
                    IconButton {
                        symbol: "close"
                        text: qsTr("Stop looking in %1").arg(row.entry)
                        onClicked: root.models.forgetFolder(row.entry)
                    }
                }
            }
        }
    }
    Caption {
        width: root.columnWidth
        text: qsTr("Add a file or a folder, or drop it on this page. It stays where it is, and is never changed.")
        font: Theme.small
    }
}
