pragma ComponentBehavior: Bound
import QtQuick
import QtQuick.Templates as T
import Dray

// What opens over the whole window: pictures, a document or the prompt. Each is made when it is first shown.
Item {
    id: root

    required property Session session
    property T.Popup shown

    function take(maker: OnDemand): T.Popup {
        close();
        shown = (maker.item() as PopupHolder).popup;
        return shown;
    }

    function showPictures(all: var, index: int): void {
        (take(pictures) as PictureViewer).show(all, index);
    }

    function showPrompt(): void {
        take(prompt).open();
    }

    function close(): void {
        shown?.close();
    }

    Connections {
        target: root.session.document
        function onOpened(): void { root.take(document).open(); }
    }
    Connections {
        target: root.shown
        function onClosed(): void { root.session.focusReturned(); }
    }

    OnDemand {
        id: pictures

        PopupHolder {
            popup: PictureViewer { parent: root; width: root.width; height: root.height }
        }
    }
    OnDemand {
        id: document

        PopupHolder {
            popup: DocumentViewer {
                parent: root
                width: Math.min(880, root.width - 48)
                height: root.height - 96
                document: root.session.document
            }
        }
    }
    OnDemand {
        id: prompt

        PopupHolder {
            popup: PromptDialog {
                parent: root
                width: Math.min(1120, root.width - 48)
                height: root.height - 48
                form: root.session.prompt
            }
        }
    }
}
