#include "ui/models/messages.h"

#include <QClipboard>
#include <QGuiApplication>

#include "ui/models/attachment_entry.h"

namespace dray::ui {

Messages::Messages(const app::ConversationStore& store, app::ChatService& chat, const app::ModelSlot& slot,
                   Transcript& transcript, Remedies& remedies, const ContextMeter& meter, DocumentText& viewer)
    : store_(store), chat_(chat), slot_(slot), transcript_(transcript), remedies_(remedies), viewer_(viewer) {
    const auto refreshAll = [this] { emit changed({}); };
    connect(&transcript, &Transcript::messageRefreshed, this, &Messages::changed);
    connect(&store, &app::ConversationStore::conversationChanged, this, refreshAll);
    connect(&chat, &app::ChatService::turnsChanged, this, refreshAll);
    // The offers to make room go by the context.
    connect(&meter, &ContextMeter::measured, this, [this] { emit changed(transcript_.lastMessage()); });
}

MessageEntry Messages::entryOf(const QString& message) const {
    const app::Message* found = transcript_.find(message);
    if (found == nullptr) return {};
    const app::Conversation& tree = *store_.find(conversation());
    const std::vector<const app::Message*> versions = tree.childrenOf(found->parent);
    MessageEntry entry{.message = message,
                       .reply = found->role == app::Role::Assistant,
                       .last = found->id == tree.leaf,
                       .version = static_cast<int>(std::ranges::find(versions, found) - versions.begin() + 1),
                       .versions = static_cast<int>(versions.size())};
    for (const app::Part& part : found->parts) {
        if (part.kind == app::Part::Kind::Text) entry.hasText = true;
        if (part.kind == app::Part::Kind::Picture) entry.pictures << QVariant::fromValue(AttachmentEntry::of(part));
        if (part.kind == app::Part::Kind::Document) entry.documents << QVariant::fromValue(AttachmentEntry::of(part));
    }
    if (entry.reply) describeReply(*found, entry);
    return entry;
}

void Messages::describeReply(const app::Message& reply, MessageEntry& entry) const {
    const app::Turn* turn = chat_.turnFor(reply.id);
    const bool thinks = turn != nullptr && turn->phase == app::Turn::Phase::Thinking;
    entry.reasoning = Wording::reasoning(reply, thinks);
    entry.thinking = thinks && !turn->answerNow.stop_requested();
    if (turn != nullptr) {
        const Wait wait = waitOf(*turn);
        entry.waitTitle = wait.title;
        entry.waitDetail = wait.detail;
        entry.timeLeft = wait.timeLeft;
        entry.fraction = wait.fraction;
        if (turn->disk) entry.diskUse = Wording::diskUse(*turn->disk);
        return;
    }
    entry.statistics = Wording::statistics(reply);
    entry.failure = QString::fromStdString(reply.failure.message);
    entry.offers = labelsOf(remedies_.offersFor(reply));
    entry.canContinue = entry.offers.isEmpty() && chat_.canContinue(conversation(), reply.id);
}

Wait Messages::waitOf(const app::Turn& turn) const {
    const app::Turn& current = *chat_.current();
    if (&current == &turn) return Wording::waitForTurn(turn, slot_);
    Wait wait{.title = tr("Waiting for an earlier reply"), .detail = tr("Queued behind the one above")};
    const app::Conversation* other = store_.find(current.conversation);
    if (other != nullptr && other->id != turn.conversation) {
        wait.detail = tr("Queued behind the chat “%1”").arg(QString::fromStdString(other->title));
    }
    return wait;
}

QString Messages::lastOf(app::Role role) const {
    const app::Conversation* tree = store_.find(conversation());
    if (tree == nullptr) return {};
    const std::vector<const app::Message*> branch = tree->branchTo(tree->leaf);
    const auto last = std::find_if(branch.rbegin(), branch.rend(), [role](const app::Message* message) {
        return message->role == role && !message->deleted;
    });
    return last == branch.rend() ? QString() : QString::fromStdString((*last)->id);
}

void Messages::copy(const QString& message) const {
    if (const QString text = transcript_.textOf(message); !text.isEmpty()) QGuiApplication::clipboard()->setText(text);
}

void Messages::setDeleted(const QString& message, bool deleted) {
    emit focusLost();
    chat_.setDeleted(conversation(), message.toStdString(), deleted);
}

void Messages::request(const std::function<void()>& reply) {
    remedies_.withModel([this, reply] {
        emit focusLost();
        reply();
        emit replyRequested();
    });
}

void Messages::regenerate(const QString& reply) {
    if (transcript_.find(reply) == nullptr || chat_.busy(conversation())) return;
    request([this, id = reply.toStdString()] { chat_.regenerate(conversation(), id); });
}

void Messages::continueReply(const QString& reply) {
    const app::Id id = reply.toStdString();
    if (chat_.canContinue(conversation(), id)) request([this, id] { chat_.continueReply(conversation(), id); });
}

void Messages::answerNow() {
    const app::Turn* turn = chat_.current();
    if (turn == nullptr || turn->conversation != conversation() || turn->phase != app::Turn::Phase::Thinking) return;
    emit focusLost();
    chat_.answerNow(turn->reply);
    emit changed(QString::fromStdString(turn->reply));
}

void Messages::viewDocument(const QString& message, int index) {
    const app::Message* found = transcript_.find(message);
    if (found == nullptr) return;
    for (const app::Part& part : found->parts) {
        if (part.kind == app::Part::Kind::Document && index-- == 0) return viewer_.show(part);
    }
}

void Messages::beginEdit(const QString& message) {
    if (transcript_.find(message) == nullptr) return;
    if (!edits_.contains(message)) edits_.insert(message, transcript_.textOf(message));
    wantsFocus_ = message;
    transcript_.setEditing(message);
    emit editedTextChanged();
    emit editBegun();
}

void Messages::editLastQuestion() {
    const QString question = lastOf(app::Role::User);
    if (question.isEmpty()) return;
    beginEdit(question);
    transcript_.reveal(question, {});
}

bool Messages::claimFocus(const QString& message) {
    if (wantsFocus_ != message) return false;
    wantsFocus_.clear();
    return true;
}

void Messages::setEditedText(const QString& text) {
    const auto edit = edits_.find(transcript_.editing());
    if (edit != edits_.end() && std::exchange(*edit, text) != text) emit editedTextChanged();
}

void Messages::saveEdit() {
    const QString message = transcript_.editing();
    const app::Message* old = transcript_.find(message);
    if (old == nullptr) return;
    const std::string text = editedText().trimmed().isEmpty() ? "" : editedText().toStdString();
    const auto isAttached = [](const app::Part& part) { return !part.attachment.hash.empty(); };
    if (text.empty() && std::ranges::none_of(old->parts, isAttached)) return;
    const auto save = [this, id = old->id, text] {
        cancelEdit();
        chat_.edit(conversation(), id, text);
    };
    if (old->role == app::Role::User) return request(save);
    text == old->text() ? cancelEdit() : save();
}

void Messages::cancelEdit() {
    emit focusLost();
    edits_.remove(transcript_.editing());
    transcript_.setEditing({});
}

}  // namespace dray::ui
