#include "app/chat/turn_queue.h"

#include <QPointer>
#include <algorithm>

namespace dray::app {
namespace {

using Save = ConversationStore::Save;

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

TurnQueue::TurnQueue(ConversationStore& store, ModelSlot& slot)
    : store_(store), slot_(slot), encoder_(slot, store.attachments()), titler_(store, slot), preparer_(store, slot) {
    connect(&encoder_, &PictureEncoder::changed, this, &TurnQueue::onEncodings);
    connect(&encoder_, &PictureEncoder::progressed, this, [this] {
        if (!turns_.empty()) emit turnProgressed(turns_.front()->reply);
    });
    connect(&preparer_, &Preparer::busyChanged, this, &TurnQueue::watchIdleness);
    connect(&preparer_, &Preparer::progressed, this, [this](const Progress& progress) {
        if (turns_.empty()) return;
        turns_.front()->reading = progress;
        emit turnProgressed(turns_.front()->reply);
    });
    connect(&slot_, &ModelSlot::stateChanged, this, &TurnQueue::onModelState);
    connect(this, &TurnQueue::turnsChanged, this, &TurnQueue::watchIdleness);
    idleTimer_.setSingleShot(true);
    connect(&idleTimer_, &QTimer::timeout, &slot_, &ModelSlot::unload);
}

TurnQueue::~TurnQueue() {
    while (!turns_.empty()) end(Shared(turns_.front()), Status::Interrupted);
}

void TurnQueue::stop(const Id& conversation, const Id& sparedReply) {
    if (!busy(conversation)) return;
    for (const Shared& turn : std::deque(turns_)) {
        if (turn->conversation == conversation && turn->reply != sparedReply) end(turn, Status::Stopped);
    }
    if (turns_.empty() && slot_.state() == ModelSlot::State::Loading) slot_.unload();
    advance();
}

void TurnQueue::eject() {
    while (!turns_.empty()) end(Shared(turns_.front()), Status::Stopped);
    slot_.unload();
}

void TurnQueue::answerNow(const Id& reply) {
    if (!turns_.empty() && turns_.front()->reply == reply) turns_.front()->answerNow.request_stop();
}

void TurnQueue::setChatTemplate(std::optional<std::string> jinja) {
    if (jinja == chatTemplate_) return;
    chatTemplate_ = std::move(jinja);
    preparer_.giveWay();
    emit chatTemplateChanged();
}

void TurnQueue::setIdleLimit(std::chrono::milliseconds limit) {
    if (limit == idleTimer_.intervalAsDuration()) return;
    idleTimer_.setInterval(limit);
    watchIdleness();
}

void TurnQueue::setServing(bool serving) {
    if (std::exchange(serving_, serving) != serving) watchIdleness();
}

void TurnQueue::setSavedStatesLimit(uint64_t bytes) {
    if (std::exchange(savedStatesLimit_, bytes) == bytes) return;
    slot_.engineThread().run([states = store_.savedStates(), bytes] { states.trim(bytes); }, [](const Failure&) {});
}

std::optional<StateKeeping> TurnQueue::keepingOf(const Id& conversation) const {
    if (conversation.empty()) return std::nullopt;
    return StateKeeping{store_.savedStates(), conversation, savedStatesLimit_.value_or(0)};
}

void TurnQueue::expect(const Id& conversation) {
    if (!idle() || slot_.state() != ModelSlot::State::Ready || slot_.outdated() || preparer_.hasBegun(conversation))
        return;
    Conversation unbegun;
    unbegun.settings = store_.settingsOf({});
    const Conversation* tree = conversation.empty() ? &unbegun : store_.find(conversation);
    if (tree == nullptr) return;
    const Thread thread(*tree, tree->leaf, chatTemplate_);
    ChatRequest request = thread.request(thread.firstSeen);
    // The new message will be joined to one that has no answer.
    if (!request.messages.empty() && request.messages.back().role == Role::User) request.messages.pop_back();
    if (request.messages.empty()) return;
    request.keeping = keepingOf(conversation);
    preparer_.begin(conversation, std::move(request));
}

void TurnQueue::watchIdleness() {
    if (idle() && !serving_ && !encoder_.busy() && !preparer_.busy() && slot_.state() == ModelSlot::State::Ready &&
        idleTimer_.interval() > 0) {
        idleTimer_.start();
    } else {
        idleTimer_.stop();
    }
}

const Turn* TurnQueue::turnFor(const Id& reply) const {
    const auto found = std::find_if(turns_.begin(), turns_.end(), [&](const Shared& t) { return t->reply == reply; });
    return found == turns_.end() ? nullptr : found->get();
}

bool TurnQueue::busy(const Id& conversation) const {
    return std::any_of(turns_.begin(), turns_.end(), [&](const Shared& t) { return t->conversation == conversation; });
}

void TurnQueue::enqueue(const Id& conversation, const Id& reply) {
    Turn& turn = *turns_.emplace_back(std::make_shared<Turn>(Turn{conversation, reply}));
    turn.age.start();
    titler_.giveWay();
    // What was begun for the draft goes on.
    const Conversation& tree = *store_.find(conversation);
    if (const Message* question = tree.find(tree.find(reply)->parent)) {
        for (const Attachment& picture : question->pictures()) turn.pictures.push_back(encoder_.request(picture));
    }
    advance();
    emit turnProgressed(reply);
    emit turnsChanged();
}

void TurnQueue::onModelState() {
    watchIdleness();
    if (!turns_.empty()) {  // what it had prepared was for another model
        Turn& turn = *turns_.front();
        std::exchange(turn.fitting, std::stop_source(std::nostopstate)).request_stop();
        if (turn.phase == Turn::Phase::Looking) turn.phase = Turn::Phase::Waiting;
    }
    if (slot_.state() == ModelSlot::State::Ready) advance();
    if (slot_.state() == ModelSlot::State::Unloaded) lastSeen_.clear();
    if (slot_.state() != ModelSlot::State::Failed) return;
    for (const Shared& turn : std::deque(turns_)) {
        if (turn->phase == Turn::Phase::Waiting) end(turn, Status::Failed, slot_.failure());
    }
}

void TurnQueue::advance() {
    if (turns_.empty() || turns_.front()->phase != Turn::Phase::Waiting) return;
    if (slot_.state() == ModelSlot::State::Ready && !slot_.outdated()) {
        fit(Shared(turns_.front()));
    } else {
        slot_.load();
    }
}

void TurnQueue::fit(const Shared& turn) {
    if (turn->fitting.stop_possible()) return;
    const Conversation& conversation = *store_.find(turn->conversation);
    const Message& reply = *conversation.find(turn->reply);
    const auto thread = std::make_shared<const Thread>(conversation, reply.parent, chatTemplate_);
    if (preparer_.busy() && !preparer_.leadsTo(thread->request(thread->firstSeen))) preparer_.giveWay();
    if (!thread->settings.dropsOldTurns) return look(turn, *thread, 0);

    constexpr int kBytesPerToken = 3;  // or more, in most text
    const int64_t begun = reply.tokens.empty() ? std::ssize(reply.text()) / kBytesPerToken : std::ssize(reply.tokens);
    turn->fitting = {};
    const std::stop_token stop = turn->fitting.get_token();
    slot_.engineThread().runUnless(
        stop, [thread, model = slot_.model(), begun, stop] { return firstThatFits(*thread, model, begun, stop); },
        [this, turn, thread](size_t first) { look(turn, *thread, first); },
        [this, turn](const Failure& failure) { onFailed(turn, failure); });
}

void TurnQueue::look(const Shared& turn, const Thread& thread, size_t first) {
    turn->request = thread.request(first);
    turn->firstSeen = first > 0 ? thread.messages[first].id : Id();
    const std::vector<Attachment> pictures = picturesIn(turn->request.messages);
    if (std::ranges::all_of(thread.messages, [](const Message& message) { return message.role == Role::System; })) {
        return onFailed(turn, {tr("There is no message to answer. Restore one, or write another.").toStdString()});
    }
    if (const auto obstacle = obstacleTo(thread.messages.back(), pictures, slot_.model()))
        return onFailed(turn, *obstacle);
    Encodings encodings;
    for (const Attachment& picture : pictures) {
        if (slot_.model().vision.sees()) encodings.push_back(encoder_.request(picture));
    }
    turn->pictures = std::move(encodings);
    turn->phase = Turn::Phase::Looking;
    onEncodings();
}

void TurnQueue::onEncodings() {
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

void TurnQueue::start(const Shared& turn) {
    const Message& begun = *store_.find(turn->conversation)->find(turn->reply);
    ChatRequest& request = turn->request;
    // Tokens mean nothing to another model.
    if (begun.model == slot_.model().summary.name) request.settings.begun = begun.tokens;
    request.settings.begunReasoning = begun.text(Part::Kind::Reasoning);
    request.settings.begunText = begun.text();
    request.settings.answerNow = turn->answerNow.get_token();
    request.keeping = keepingOf(turn->conversation);
    for (const auto& picture : turn->pictures) request.settings.pictures.push_back(picture->result);
    const auto unseen = static_cast<int>(picturesIn(request.messages).size() - turn->pictures.size());
    if (unseen > 0) withholdPictures(request.messages);
    lastSeen_ = turn->pictures;
    turn->phase = Turn::Phase::ReadingPrompt;
    turn->continues = !begun.tokens.empty() || !begun.parts.empty();
    turn->clock.start();
    store_.update(turn->conversation, turn->reply, Save::Soon, [&](Message& reply) {
        reply.model = slot_.model().summary.name;
        reply.tokens = request.settings.begun;
        reply.firstSeen = turn->firstSeen;
        reply.statistics.unseenPictures = unseen;
    });

    // The job may outlive this service. It leaves the service alone, and what it delivers checks that it is there.
    Worker& thread = slot_.engineThread();
    const QPointer<TurnQueue> self(this);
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
    ChatRequest watched = request;
    watched.settings.onDiskUse = [&thread, self, turn](const DiskUse& use) {
        thread.deliver([self, turn, use] {
            turn->disk = use;
            if (self) emit self->turnProgressed(turn->reply);
        });
    };
    thread.run(
        [&engine = slot_.engine(), model = slot_.model(), turn, watched = std::move(watched), sink, report, keep] {
            if (turn->stop.stop_requested()) return;
            try {
                keep(engine.reply(watched, sink, {turn->stop.get_token(), report}), true);
            } catch (const BrokenReply& broken) {
                keep(broken.partial(), false);
                throw;
            } catch (const Error& error) {
                if (error.fault() != Fault::ContextFull) throw;
                // So that a context can be offered which would hold it.
                const auto needed = static_cast<int>(tokensOf(watched, *model.prompter, model.vision));
                keep({.tokens = watched.settings.begun, .promptTokens = needed}, false);
                throw;
            }
        },
        [self, turn](const Failure& failure) {
            if (!self) return;
            if (failure.remedy == Remedy::UseCpu) self->onDeviceLost(failure);
            // Its files may have been replaced, or their drive plugged in anew.
            if (failure.remedy == Remedy::Retry && self->slot_.model().plan.diskBytes > 0) self->slot_.markOutdated();
            if (!turn->stop.stop_requested()) self->onFailed(turn, failure);
        });
}

void TurnQueue::onFailed(const Shared& turn, const Failure& failure) {
    end(Shared(turn), Status::Failed, failure);
    advance();
}

// The loaded model is of no more use, and whether to try the GPU again is for the user to say.
void TurnQueue::onDeviceLost(const Failure& failure) {
    if (slot_.state() != ModelSlot::State::Ready) return;
    while (!turns_.empty()) end(Shared(turns_.front()), Status::Failed, failure);
    slot_.unload();
}

void TurnQueue::onEvent(Turn& turn, const ReplyEvent& event) {
    if (turn.stop.stop_requested()) return;
    const bool thinks = event.kind == ReplyEvent::Kind::Reasoning;
    const Turn::Phase before = std::exchange(turn.phase, thinks ? Turn::Phase::Thinking : Turn::Phase::Writing);
    const double seconds = secondsOf(turn);
    const double sinceLast = seconds - std::exchange(turn.lastEventSeconds, seconds);
    store_.update(turn.conversation, turn.reply, Save::Soon, [&](Message& reply) {
        reply.tokens.clear();  // they no longer spell its text
        Statistics& statistics = reply.statistics;
        if (reply.parts.empty()) statistics.firstTokenSeconds = seconds;
        if (before == Turn::Phase::Thinking) statistics.reasoningSeconds += sinceLast;
        reply.append(thinks ? Part::Kind::Reasoning : Part::Kind::Text, event.text);
    });
}

void TurnQueue::onGenerated(const Shared& turn, const Generation& generation, bool ends) {
    const bool stopped = turn->stop.stop_requested();
    // One that was stopped may have been queued again since.
    if (stopped && (turn->phase == Turn::Phase::ReadingPrompt || turnFor(turn->reply) != nullptr)) return;
    store_.update(turn->conversation, turn->reply, stopped ? Save::Now : Save::Soon, [&](Message& reply) {
        // After a stop the engine may have got a token further, and the text must match the tokens.
        const auto catchUp = [&](Part::Kind kind, std::string_view whole) {
            if (const std::string shown = reply.text(kind); whole.starts_with(shown))
                reply.append(kind, whole.substr(shown.size()));
        };
        if (stopped) {
            catchUp(Part::Kind::Reasoning, generation.reasoning);
            catchUp(Part::Kind::Text, generation.text);
        }
        reply.tokens = generation.tokens;
        reply.statistics.promptTokens = generation.promptTokens;
        if (generation.generatedPerSecond() > 0) reply.statistics.generatedPerSecond = generation.generatedPerSecond();
    });
    if (stopped || !ends) return;
    end(turn, statusFor(generation.stop));
    advance();
    // A slow model would be busy with a title for long after its reply.
    constexpr double kSlowestForTitles = 1;
    if (idle() && generation.generatedPerSecond() >= kSlowestForTitles && slot_.state() == ModelSlot::State::Ready) {
        turn->request.messages.push_back({Role::Assistant, generation.text});
        titler_.name(turn->conversation, std::move(turn->request));
    }
}

void TurnQueue::end(const Shared& turn, Status status, const Failure& failure) {
    turn->stop.request_stop();
    turn->fitting.request_stop();
    preparer_.giveWay();
    turn->pictures.clear();
    std::erase(turns_, turn);
    store_.update(turn->conversation, turn->reply, Save::Now, [&](Message& reply) {
        reply.status = status;
        reply.failure = failure;
    });
    emit turnsChanged();
    if (status != Status::Interrupted)
        emit replyEnded(turn->conversation, turn->reply, static_cast<double>(turn->age.elapsed()) / 1000);
}

}  // namespace dray::app
