#include "ui/models/context_meter.h"

#include <bit>

#include "ui/models/wording.h"

namespace dray::ui {
namespace {

bool leavesRoom(int64_t tokens, int64_t context) {
    constexpr int kLeastReply = 16;
    return tokens + kLeastReply <= context;
}

}  // namespace

ContextMeter::ContextMeter(const app::PromptWatch& watch, app::ConversationStore& store, const app::ModelSlot& slot,
                           Preferences& preferences)
    : watch_(watch), store_(store), slot_(slot), preferences_(preferences) {
    connect(&watch, &app::PromptWatch::useChanged, this, &ContextMeter::refresh);
    connect(&store, &app::ConversationStore::settingsChanged, this, &ContextMeter::refresh);
}

void ContextMeter::show(const app::Id& conversation) {
    conversation_ = conversation;
    refresh();
}

QString ContextMeter::figures() const {
    if (total() == 0) return {};
    return context() > 0 ? tr("%1 of %2").arg(Wording::tokens(total()), Wording::tokens(context()))
                         : tr("%1 tokens").arg(Wording::tokens(total()));
}

QString ContextMeter::explanation() const {
    const app::PromptWatch::Use& use = watch_.use();
    QStringList facts{tr("Conversation: %L1 tokens").arg(use.conversation), tr("Draft: %L1").arg(use.draft)};
    if (use.context > 0) facts << tr("Context: %L1").arg(use.context);
    return facts.join(" · ");
}

double ContextMeter::fraction() const { return context() > 0 ? static_cast<double>(total()) / context() : -1; }

bool ContextMeter::holds(int tokens) const { return leavesRoom(tokens, context()); }

std::optional<int> ContextMeter::sizeToHold(int tokens) const {
    constexpr int64_t kFairReply = 512;
    constexpr int64_t kLargest = 1 << 30;
    const int64_t longest = watch_.use().longestContext > 0 ? watch_.use().longestContext : kLargest;
    const auto wanted = static_cast<uint64_t>(std::max<int64_t>(tokens + kFairReply, int64_t{context()} + 1));
    const int64_t size = std::min(static_cast<int64_t>(std::bit_ceil(wanted)), longest);
    return size > context() && leavesRoom(tokens, size) ? std::optional(static_cast<int>(size)) : std::nullopt;
}

void ContextMeter::enlarge(int size) {
    preferences_.change(
        [&](app::Settings& settings) { settings.models[slot_.name()].values[app::Knob::Context] = size; });
}

void ContextMeter::refresh() {
    advise({});
    if (watch_.use().draft > 0) warn();
    emit changed();
    emit measured();
}

void ContextMeter::warn() {
    const app::PromptWatch::Use& use = watch_.use();
    // An automatic context is not known before the model is loaded, but its limit is.
    const int limit = use.context > 0 ? use.context : use.longestContext;
    const bool fitsAlone = leavesRoom(use.draft, limit);
    if (limit == 0 || leavesRoom(total(), limit)) return;
    if (fitsAlone && store_.settingsOf(conversation_).dropsOldTurns) return;

    advise((fitsAlone ? tr("With this message the conversation takes %L1 tokens, and the context holds %L2.")
                      : tr("This message does not fit: the prompt takes %L1 tokens, and the context holds %L2."))
               .arg(total())
               .arg(limit));
    if (const std::optional<int> size = sizeToHold(total())) {
        offer(tr("Use a context of %1").arg(Wording::tokens(*size)), [this, size = *size] { enlarge(size); });
    }
    if (!fitsAlone) return;
    offer(tr("Leave out the oldest turns"), [this] {
        app::ReplySettings settings = store_.settingsOf(conversation_);
        settings.dropsOldTurns = true;
        store_.setSettings(conversation_, std::move(settings));
    });
}

}  // namespace dray::ui
