#include "app/chat/chat_service.h"

#include <QPointer>
#include <algorithm>

#include "app/chat/prompt.h"

namespace dray::app {
namespace {

using Save = ConversationStore::Save;

Message emptyReply() { return {.role = Role::Assistant, .status = Status::Streaming}; }

Status statusFor(StopReason reason) {
    switch (reason) {
        case StopReason::MaxTokens: return Status::MaxTokens;
        case StopReason::ContextFull: return Status::ContextFull;
        case StopReason::Stopped: return Status::Stopped;
        default: return Status::Complete;
    }
}

double secondsOf(const Turn& turn) { return static_cast<double>(turn.clock.nsecsElapsed()) / 1e9; }

}  // namespace

ChatService::ChatService(ConversationStore& store, ModelSlot& slot) : store_(store), slot_(slot) {
    connect(&slot_, &ModelSlot::stateChanged, this, &ChatService::onModelState);
    connect(this, &ChatService::turnsChanged, this, &ChatService::watchIdleness);
    idleTimer_.setSingleShot(true);
    connect(&idleTimer_, &QTimer::timeout, &slot_, &ModelSlot::unload);
}

ChatService::~ChatService() {
    while (!turns_.empty()) end(Shared(turns_.front()), Status::Interrupted);
}

Id ChatService::send(const Id& conversation, const std::string& text) {
    Id id = conversation.empty() ? store_.create(titleFrom(text)) : conversation;
    const Message message{.role = Role::User, .parts = {{Part::Kind::Text, text}}};
    enqueue(id, store_.add(id, store_.find(id)->leaf, {message, emptyReply()}));
    return id;
}

void ChatService::regenerate(const Id& conversation, const Id& reply) {
    const Conversation* tree = store_.find(conversation);
    const Message* old = tree == nullptr ? nullptr : tree->find(reply);
    if (old == nullptr || old->role != Role::Assistant || turnFor(reply) != nullptr) return;
    if (!old->parts.empty() || tree->leaf != reply) {
        enqueue(conversation, store_.add(conversation, old->parent, {emptyReply()}));
        return;
    }
    store_.update(conversation, reply, Save::Soon, [](Message& message) { message.tokens.clear(); });
    enqueueAgain(conversation, reply);
}

void ChatService::continueOnCpu(const Id& conversation, const Id& reply) {
    const Conversation* tree = store_.find(conversation);
    const Message* broken = tree == nullptr ? nullptr : tree->find(reply);
    if (broken == nullptr || broken->failure.remedy != Remedy::UseCpu) return;
    slot_.setAvoidsGpus(true);
    enqueueAgain(conversation, reply);
}

void ChatService::enqueueAgain(const Id& conversation, const Id& reply) {
    store_.update(conversation, reply, Save::Now, [](Message& message) {
        message.status = Status::Streaming;
        message.failure = {};
    });
    enqueue(conversation, reply);
}

void ChatService::stop(const Id& conversation) {
    if (!busy(conversation)) return;
    for (const Shared& turn : std::deque(turns_)) {
        if (turn->conversation == conversation) end(turn, Status::Stopped);
    }
    if (turns_.empty() && slot_.state() == ModelSlot::State::Loading) slot_.unload();
    advance();
}

void ChatService::eject() {
    while (!turns_.empty()) end(Shared(turns_.front()), Status::Stopped);
    slot_.unload();
}

void ChatService::setIdleLimit(std::chrono::milliseconds limit) {
    if (limit == idleTimer_.intervalAsDuration()) return;
    idleTimer_.setInterval(limit);
    watchIdleness();
}

void ChatService::watchIdleness() {
    if (idle() && slot_.state() == ModelSlot::State::Ready && idleTimer_.interval() > 0) {
        idleTimer_.start();
    } else {
        idleTimer_.stop();
    }
}

const Turn* ChatService::turnFor(const Id& reply) const {
    const auto found = std::find_if(turns_.begin(), turns_.end(), [&](const Shared& t) { return t->reply == reply; });
    return found == turns_.end() ? nullptr : found->get();
}

bool ChatService::busy(const Id& conversation) const {
    return std::any_of(turns_.begin(), turns_.end(), [&](const Shared& t) { return t->conversation == conversation; });
}

void ChatService::enqueue(const Id& conversation, const Id& reply) {
    turns_.push_back(std::make_shared<Turn>(Turn{conversation, reply}));
    advance();
    emit turnProgressed(reply);
    emit turnsChanged();
}

void ChatService::onModelState() {
    watchIdleness();
    if (slot_.state() == ModelSlot::State::Ready) advance();
    if (slot_.state() != ModelSlot::State::Failed) return;
    for (const Shared& turn : std::deque(turns_)) {
        if (turn->phase == Turn::Phase::Waiting) end(turn, Status::Failed, slot_.failure());
    }
}

void ChatService::advance() {
    if (turns_.empty() || turns_.front()->phase != Turn::Phase::Waiting) return;
    if (slot_.state() == ModelSlot::State::Ready && !slot_.outdated()) {
        start(turns_.front());
    } else {
        slot_.load();
    }
}

void ChatService::start(const Shared& turn) {
    const Conversation& conversation = *store_.find(turn->conversation);
    const Message& begun = *conversation.find(turn->reply);
    if (!begun.tokens.empty() && begun.model != slot_.model().summary.name) {
        onFailed(turn,
                 {fmt::format("{} began this reply. Choose that model to continue it.", begun.model), Remedy::UseCpu});
        return;
    }
    const ChatRequest request{promptFor(conversation, begun.parent), {.begun = begun.tokens}};
    turn->phase = Turn::Phase::ReadingPrompt;
    turn->continues = !begun.tokens.empty();
    turn->clock.start();
    store_.update(turn->conversation, turn->reply, Save::Soon,
                  [this](Message& reply) { reply.model = slot_.model().summary.name; });

    // The job may outlive this service. It leaves the service alone, and what it delivers checks that it is there.
    Worker& thread = slot_.engineThread();
    const QPointer<ChatService> self(this);
    const auto sink = [&thread, self, turn](const ReplyEvent& event) {
        thread.deliver([self, turn, event] {
            if (self) self->onEvent(*turn, event);
        });
    };
    const auto report = [&thread, self, turn](const Progress& progress) {
        thread.deliver([self, turn, progress] {
            turn->reading = progress;
            if (self) emit self->turnProgressed(turn->reply);
        });
    };
    const auto keep = [&thread, self, turn](const Generation& generation, bool ends) {
        thread.deliver([self, turn, generation, ends] {
            if (self) self->onGenerated(turn, generation, ends);
        });
    };
    thread.run(
        [&engine = slot_.engine(), turn, request, sink, report, keep] {
            if (turn->stop.stop_requested()) return;
            try {
                keep(engine.reply(request, sink, {turn->stop.get_token(), report}), true);
            } catch (const BrokenReply& broken) {
                keep(broken.partial(), false);
                throw;
            }
        },
        [self, turn](const Failure& failure) {
            if (!self) return;
            if (failure.remedy == Remedy::UseCpu) self->onDeviceLost(failure);
            if (!turn->stop.stop_requested()) self->onFailed(turn, failure);
        });
}

void ChatService::onFailed(const Shared& turn, const Failure& failure) {
    end(Shared(turn), Status::Failed, failure);
    advance();
}

// The loaded model is of no more use, and whether to try the GPU again is for the user to say.
void ChatService::onDeviceLost(const Failure& failure) {
    if (slot_.state() != ModelSlot::State::Ready) return;
    while (!turns_.empty()) end(Shared(turns_.front()), Status::Failed, failure);
    slot_.unload();
}

void ChatService::onEvent(Turn& turn, const ReplyEvent& event) {
    if (turn.stop.stop_requested()) return;
    const bool thinks = event.kind == ReplyEvent::Kind::Reasoning;
    const Turn::Phase before = std::exchange(turn.phase, thinks ? Turn::Phase::Thinking : Turn::Phase::Writing);
    const double seconds = secondsOf(turn);
    const double sinceLast = seconds - std::exchange(turn.lastEventSeconds, seconds);
    store_.update(turn.conversation, turn.reply, Save::Soon, [&](Message& reply) {
        Statistics& statistics = reply.statistics;
        if (reply.parts.empty()) statistics.firstTokenSeconds = seconds;
        if (before == Turn::Phase::Thinking) statistics.reasoningSeconds += sinceLast;
        reply.append(thinks ? Part::Kind::Reasoning : Part::Kind::Text, event.text);
    });
}

void ChatService::onGenerated(const Shared& turn, const Generation& generation, bool ends) {
    const bool stopped = turn->stop.stop_requested();
    // A reply that was stopped while empty may be being written again.
    if (stopped && turn->phase == Turn::Phase::ReadingPrompt) return;
    store_.update(turn->conversation, turn->reply, stopped ? Save::Now : Save::Soon, [&](Message& reply) {
        if (stopped) {  // the engine may have got a token further, and the text must match the tokens
            reply.parts.clear();
            reply.append(Part::Kind::Reasoning, generation.reasoning);
            reply.append(Part::Kind::Text, generation.text);
        }
        reply.tokens = generation.tokens;
        reply.statistics.promptTokens = generation.promptTokens;
        reply.statistics.generatedPerSecond = generation.generatedPerSecond();
    });
    if (stopped || !ends) return;
    end(turn, statusFor(generation.stop));
    advance();
}

void ChatService::end(const Shared& turn, Status status, const Failure& failure) {
    turn->stop.request_stop();
    std::erase(turns_, turn);
    store_.update(turn->conversation, turn->reply, Save::Now, [&](Message& reply) {
        reply.status = status;
        reply.failure = failure;
    });
    emit turnsChanged();
}

}  // namespace dray::app
