#include "app/server/request_queue.h"

#include <QCryptographicHash>
#include <QPointer>

#include "app/pictures/decode.h"
#include "app/settings/remote_name.h"

namespace dray::server {
namespace {

using SlotState = app::ModelSlot::State;

void refuseIfUnseeable(const std::vector<SentPicture>& pictures, const app::LoadedModel& model) {
    if (pictures.empty()) return;
    if (!model.vision.sees()) throw Refusal(400, "This model cannot see images. " + model.vision.blindness, "messages");
    int64_t tokens = 0;
    for (const SentPicture& picture : pictures) tokens += model.vision.layout(picture.size, picture.detail).rows();
    if (tokens < model.plan.context) return;
    fail(Fault::ContextFull, "The images take {} tokens, and the context holds {}.", tokens, model.plan.context);
}

}  // namespace

RequestQueue::RequestQueue(app::ModelSlot& slot, std::function<void(bool)> onBusy)
    : slot_(slot), onBusy_(std::move(onBusy)) {
    connect(&slot, &app::ModelSlot::stateChanged, this, &RequestQueue::onModelState);
}

RequestQueue::~RequestQueue() {
    if (running_) running_->stop.request_stop();
    onBusy_(false);
}

void RequestQueue::submit(const std::shared_ptr<Job>& job) {
    QMetaObject::invokeMethod(
        this,
        [this, job] {
            waiting_.push_back(job);
            advance();
        },
        Qt::QueuedConnection);
}

void RequestQueue::onModelState() {
    if (choosing_) return;
    if (running_ && slot_.state() != SlotState::Ready) running_->stop.request_stop();
    if (slot_.state() == SlotState::Failed) {
        std::erase_if(waiting_, [this](const std::shared_ptr<Job>& job) {
            const bool affected = job->model.empty() || job->model == slot_.name();
            if (affected) job->refuse({503, slot_.failure().message, "model", "model_not_loaded"});
            return affected;
        });
    }
    // Not at once: whoever changed the slot may have more to do with it.
    QMetaObject::invokeMethod(this, &RequestQueue::advance, Qt::QueuedConnection);
}

void RequestQueue::advance() {
    std::erase_if(waiting_, [](const std::shared_ptr<Job>& job) { return job->stop.stop_requested(); });
    while (!running_ && !waiting_.empty()) {
        Job& next = *waiting_.front();
        choosing_ = true;
        if (!next.model.empty()) slot_.choose(next.model);
        const bool servable = !slot_.name().empty() && !app::RemoteName::of(slot_.name());
        if (servable && slot_.state() != SlotState::Ready) {
            slot_.load(next.model.empty() ? app::ModelSlot::Asked::Implicitly : app::ModelSlot::Asked::ByUser);
        }
        choosing_ = false;
        if (servable && slot_.state() != SlotState::Ready) break;
        if (servable) {
            start();
        } else {
            next.refuse({503, "No model on this machine is chosen in Dray's window.", "model", "model_not_loaded"});
        }
        waiting_.pop_front();
    }
    onBusy_(running_ || !waiting_.empty());
}

void RequestQueue::start() {
    running_ = waiting_.front();
    app::Worker& thread = slot_.engineThread();
    const auto next = [self = QPointer(this)](bool spoilt) {
        if (!self) return;
        self->running_.reset();
        if (spoilt && self->slot_.state() == SlotState::Ready) self->slot_.unload();
        self->advance();
    };
    thread.run(
        [&thread, &engine = slot_.engine(), model = slot_.model(), job = running_, known = encodings_, next] {
            bool spoilt = false;
            try {
                Generation result = answer(*job, engine, model, *known);
                Control{job->stop.get_token()}.throwIfStopped();
                job->tell([&](News& news) { news.result = std::move(result); });
            } catch (const std::exception& exception) {
                spoilt = dynamic_cast<const BrokenReply*>(&exception) != nullptr;
                job->refuse(refusalFor(exception));
            }
            thread.deliver(std::bind_front(next, spoilt));
        },
        [next](const app::Failure&) { next(false); });
}

Generation RequestQueue::answer(Job& job, app::ChatEngine& engine, const app::LoadedModel& model, Encodings& known) {
    const Control quietly{job.stop.get_token()};
    quietly.throwIfStopped();
    refuseIfUnseeable(job.request.pictures, model);
    app::ChatRequest request = job.request.chat;
    Encodings used;
    for (const SentPicture& picture : job.request.pictures) {
        const QByteArray hash = QCryptographicHash::hash(picture.bytes, QCryptographicHash::Sha256);
        const std::string key =
            fmt::format("{} {} {}", hash.toHex().constData(), int(picture.detail), model.vision.fingerprint);
        auto& encoded = used[key];
        if (!encoded && known.contains(key)) encoded = known[key];
        if (!encoded) {
            encoded = std::make_shared<const EncodedPicture>(
                engine.encode(app::decodePicture(picture.bytes, picture.name), picture.detail, quietly));
        }
        request.settings.pictures.push_back(encoded);
    }
    if (!used.empty()) known = std::move(used);
    if (job.request.wantsOdds) {
        request.settings.onOdds = [&](const TokenOdds& odds) {
            job.tell([&](News& news) { news.odds.push_back(odds); });
        };
    }
    return engine.reply(request,
                        [&](const ReplyEvent& event) { job.tell([&](News& news) { news.events.push_back(event); }); },
                        {quietly.stop, [&](const Progress&) { job.tell([](News& news) { news.accepted = true; }); }});
}

}  // namespace dray::server
