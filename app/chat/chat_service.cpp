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

ChatService::ChatService(ConversationStore& store, ModelSlot& slot)
    : store_(store), slot_(slot), encoder_(slot, store.attachments()) {
    connect(&encoder_, &PictureEncoder::changed, this, &ChatService::onEncodings);
    connect(&encoder_, &PictureEncoder::progressed, this, [this] {
        if (!turns_.empty()) emit turnProgressed(turns_.front()->reply);
    });
    connect(&slot_, &ModelSlot::stateChanged, this, &ChatService::onModelState);
    connect(this, &ChatService::turnsChanged, this, &ChatService::watchIdleness);
    idleTimer_.setSingleShot(true);
    connect(&idleTimer_, &QTimer::timeout, &slot_, &ModelSlot::unload);
}

ChatService::~ChatService() {
    while (!turns_.empty()) end(Shared(turns_.front()), Status::Interrupted);
}

Id ChatService::send(const Id& conversation, const std::string& text, const std::vector<Attachment>& pictures) {
    const std::string& subject = text.empty() && !pictures.empty() ? pictures.front().name : text;
    Id id = conversation.empty() ? store_.create(titleFrom(subject)) : conversation;
    Message message{.role = Role::User};
    for (const Attachment& picture : pictures) message.parts.push_back({Part::Kind::Picture, "", picture});
    message.append(Part::Kind::Text, text);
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

void ChatService::retryWithLessDetail(const Id& conversation, const Id& reply) {
    const Conversation* tree = store_.find(conversation);
    const Message* refused = tree == nullptr ? nullptr : tree->find(reply);
    if (refused == nullptr || refused->failure.remedy != Remedy::LessDetail) return;
    Detail most = Detail::Low;
    if (const LoadedModel& model = slot_.model(); model.vision.sees()) {
        const std::vector<Attachment> own = tree->find(refused->parent)->pictures();
        const int earlier = model.vision.cost(picturesIn(promptFor(*tree, refused->parent))) - model.vision.cost(own);
        most = model.vision.detailToFit(own, model.plan.context - earlier).value_or(most);
    }
    store_.update(conversation, refused->parent, Save::Soon, [most](Message& question) {
        for (Part& part : question.parts) {
            if (part.kind == Part::Kind::Picture) part.attachment.detail = std::min(part.attachment.detail, most);
        }
    });
    regenerate(conversation, reply);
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
    if (idle() && !encoder_.busy() && slot_.state() == ModelSlot::State::Ready && idleTimer_.interval() > 0) {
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
    Turn& turn = *turns_.emplace_back(std::make_shared<Turn>(Turn{conversation, reply}));
    // What was begun for the draft goes on.
    const Conversation& tree = *store_.find(conversation);
    if (const Message* question = tree.find(tree.find(reply)->parent)) {
        for (const Attachment& picture : question->pictures()) turn.pictures.push_back(encoder_.request(picture));
    }
    advance();
    emit turnProgressed(reply);
    emit turnsChanged();
}

void ChatService::onModelState() {
    watchIdleness();
    if (!turns_.empty() && turns_.front()->phase == Turn::Phase::Looking) turns_.front()->phase = Turn::Phase::Waiting;
    if (slot_.state() == ModelSlot::State::Ready) advance();
    if (slot_.state() == ModelSlot::State::Unloaded) lastSeen_.clear();
    if (slot_.state() != ModelSlot::State::Failed) return;
    for (const Shared& turn : std::deque(turns_)) {
        if (turn->phase == Turn::Phase::Waiting) end(turn, Status::Failed, slot_.failure());
    }
}

void ChatService::advance() {
    if (turns_.empty() || turns_.front()->phase != Turn::Phase::Waiting) return;
    if (slot_.state() == ModelSlot::State::Ready && !slot_.outdated()) {
        look(Shared(turns_.front()));
    } else {
        slot_.load();
    }
}

void ChatService::look(const Shared& turn) {
    const Conversation& conversation = *store_.find(turn->conversation);
    const Message* question = conversation.find(conversation.find(turn->reply)->parent);
    Encodings encodings;
    if (question != nullptr) {
        const std::vector<Attachment> pictures = picturesIn(promptFor(conversation, question->id));
        if (const auto obstacle = obstacleTo(*question, pictures, slot_.model())) {
            onFailed(turn, *obstacle);
            return;
        }
        for (const Attachment& picture : pictures) {
            if (slot_.model().vision.sees()) encodings.push_back(encoder_.request(picture));
        }
    }
    turn->pictures = std::move(encodings);
    turn->phase = Turn::Phase::Looking;
    onEncodings();
}

void ChatService::onEncodings() {
    watchIdleness();
    if (turns_.empty() || turns_.front()->phase != Turn::Phase::Looking) return;
    const Shared turn = turns_.front();
    emit turnProgressed(turn->reply);
    const auto unfinished = std::ranges::find_if(
        turn->pictures, [](const auto& picture) { return picture->state != Encoding::State::Done; });
    if (unfinished == turn->pictures.end()) {
        start(turn);
    } else if ((*unfinished)->state == Encoding::State::Failed) {
        const Failure failure = (*unfinished)->failure;
        if (failure.remedy == Remedy::UseCpu) onDeviceLost(failure);
        if (!turn->stop.stop_requested()) onFailed(turn, failure);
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
    ChatRequest request{promptFor(conversation, begun.parent), {.begun = begun.tokens}};
    for (const auto& picture : turn->pictures) request.settings.pictures.push_back(picture->result);
    const auto unseen = static_cast<int>(picturesIn(request.messages).size() - turn->pictures.size());
    if (unseen > 0) withholdPictures(request.messages);
    lastSeen_ = turn->pictures;
    turn->phase = Turn::Phase::ReadingPrompt;
    turn->continues = !begun.tokens.empty();
    turn->clock.start();
    store_.update(turn->conversation, turn->reply, Save::Soon, [&](Message& reply) {
        reply.model = slot_.model().summary.name;
        reply.statistics.unseenPictures = unseen;
    });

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
    turn->pictures.clear();
    std::erase(turns_, turn);
    store_.update(turn->conversation, turn->reply, Save::Now, [&](Message& reply) {
        reply.status = status;
        reply.failure = failure;
    });
    emit turnsChanged();
}

}  // namespace dray::app
