#include "ui/models/composer.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QInputMethod>

namespace dray::ui {

Composer::Composer(app::ConversationStore& store, app::ChatService& chat, const app::ModelSlot& slot,
                   app::PromptWatch& watch, DraftAttachments& attachments)
    : store_(store), chat_(chat), slot_(slot), watch_(watch), attachments_(attachments) {
    connect(&store, &app::ConversationStore::draftLoaded, this, [this](const app::Id& conversation) {
        if (conversation == conversation_) restore();
    });
    connect(&slot, &app::ModelSlot::stateChanged, this, &Composer::expectMessage, Qt::QueuedConnection);
    connect(&attachments, &DraftAttachments::saved, this, &Composer::watchDraft);
    connect(&attachments, &DraftAttachments::refused, this, [this] { sendsOnceRead_ = false; });
    connect(&attachments, &DraftAttachments::changed, this, [this] {
        if (!attachments_.reading() && std::exchange(sendsOnceRead_, false)) send();
    });
}

void Composer::show(const app::Id& conversation) {
    commitComposition();
    conversation_ = conversation;
    sendsOnceRead_ = false;
    restore();
}

void Composer::restore() {
    text_ = QString::fromStdString(store_.draftOf(conversation_).text);
    attachments_.show(conversation_);
    watchDraft();
    emit textChanged();
    emit restored();
}

void Composer::watchDraft() { watch_.follow(conversation_, store_.draftOf(conversation_)); }

void Composer::setText(const QString& text) {
    if (std::exchange(text_, text) == text) return;
    store_.setDraft(conversation_, {text.toStdString(), store_.draftOf(conversation_).attachments});
    watchDraft();
    expectMessage();
    emit textChanged();
}

void Composer::expectMessage() {
    if (!text_.isEmpty()) chat_.expect(conversation_);
}

void Composer::send() {
    commitComposition();
    const std::string text = text_.trimmed().isEmpty() ? "" : text_.toStdString();
    const std::vector<app::Part> parts = attachments_.parts();
    sendsOnceRead_ = attachments_.reading();
    if (sendsOnceRead_ || attachments_.blocked() || (text.empty() && parts.empty())) return;
    if (!conversation_.empty() && store_.find(conversation_) == nullptr) return;
    if (slot_.name().empty()) {
        emit modelNeeded();
        return;
    }
    const app::Id conversation = chat_.send(conversation_, text, parts);
    store_.setDraft(conversation_, {});
    attachments_.handOver(conversation);
    emit sent(QString::fromStdString(conversation));
}

bool Composer::pasteAttachment(bool selection) {
    const QMimeData* data =
        QGuiApplication::clipboard()->mimeData(selection ? QClipboard::Selection : QClipboard::Clipboard);
    const std::optional<Offering> offering = data == nullptr ? std::nullopt : Offering::pasted(*data);
    if (offering) attachments_.add(*offering);
    return offering.has_value();
}

void Composer::commitComposition() const { QGuiApplication::inputMethod()->commit(); }

}  // namespace dray::ui
