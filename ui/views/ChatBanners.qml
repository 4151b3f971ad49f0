import QtQuick
import QtQuick.Layouts
import Dray

// What is wrong with the history, the settings, the model or the draft, above the message box.
ColumnLayout {
    id: root

    required property Session session
    readonly property CurrentModel model: session.model

    spacing: 8

    Banner {
        Layout.fillWidth: true
        visible: root.session.historyProblem !== ""
        message: qsTr("Conversations are not being saved. %1").arg(root.session.historyProblem)
    }
    Banner {
        Layout.fillWidth: true
        visible: message !== ""
        message: root.session.preferences.problem
        dismissible: true
        onDismissed: root.session.preferences.problem = ""
    }
    Banner {
        Layout.fillWidth: true
        visible: message !== "" && message !== root.session.transcript.lastFailure
        message: root.model.failure
        remedy: root.model.remedy
        dismissible: true
        onRemedied: root.session.remedies.remedyModel()
        onDismissed: root.model.dismissFailure()
    }
    Banner {
        Layout.fillWidth: true
        visible: message !== ""
        message: root.model.notice
        notice: true
        dismissible: true
        onDismissed: root.model.dismissNotice()
    }
    Banner {
        Layout.fillWidth: true
        visible: message !== ""
        message: root.session.attachments.problem
        dismissible: true
        onDismissed: root.session.attachments.problem = ""
    }
    OfferBanner {
        Layout.fillWidth: true
        visible: message !== ""
        message: root.session.pictureAdvice.message
        offers: root.session.pictureAdvice.offers
        notice: !root.session.attachments.blocked
        onTaken: offer => root.session.pictureAdvice.take(offer)
    }
    OfferBanner {
        Layout.fillWidth: true
        visible: message !== "" && !root.session.attachments.blocked
        message: root.session.meter.message
        offers: root.session.meter.offers
        onTaken: offer => {
            root.session.focusReturned();
            root.session.meter.take(offer);
        }
    }
}
