#include "app/chat/titler.h"

#include <QRegularExpression>

namespace dray::app {

Titler::Titler(ConversationStore& store, ModelSlot& slot) : store_(store), slot_(slot) {
    connect(&slot, &ModelSlot::stateChanged, this, &Titler::giveWay);
}

void Titler::name(const Id& conversation, ChatRequest request) {
    constexpr int kMostTokens = 32;
    const Conversation* tree = store_.find(conversation);
    if (tree == nullptr || tree->titled || tried_.contains(conversation)) return;
    request.forTitle = true;
    request.messages.push_back(
        {Role::User,
         "Write a title of two to five words for this conversation, in its language. Write only the title."});
    // Turning thinking off would change the start of some templates' prompts.
    const std::stop_source atOnce;
    atOnce.request_stop();
    request.settings = {.sampling = {.temperature = 0},
                        .maxTokens = kMostTokens,
                        .pictures = std::move(request.settings.pictures),
                        .chatTemplate = std::move(request.settings.chatTemplate),
                        .answerNow = atOnce.get_token()};

    std::exchange(attempt_, {}).request_stop();
    const std::stop_token stop = attempt_.get_token();
    slot_.engineThread().runUnless(
        stop, [&engine = slot_.engine(), request, stop] { return titleIn(engine.reply(request, {}, {stop})); },
        [this, conversation](const std::string& title) {
            tried_.insert(conversation);
            const Conversation* named = store_.find(conversation);
            if (!title.empty() && named != nullptr && !named->titled) store_.rename(conversation, title);
        },
        [this, conversation](const Failure&) { tried_.insert(conversation); });  // its first words will do
}

std::string titleIn(const Generation& generation) {
    constexpr qsizetype kMostCharacters = 60;
    constexpr qsizetype kMostWords = 8;
    static const QRegularExpression trimmings(
        QStringLiteral("^(?:[\\s#*_`\"'“‘«「《]|title\\s*:)+|[\\s*_`\"'”’»」》.。]+$"),
        QRegularExpression::CaseInsensitiveOption);
    const QString text = QString::fromStdString(generation.text).trimmed();
    if (generation.stop != StopReason::End || text.contains(u'\n')) return {};
    const QString title = QString(text).remove(trimmings).simplified();
    return title.size() <= kMostCharacters && title.count(u' ') < kMostWords ? title.toStdString() : "";
}

}  // namespace dray::app
