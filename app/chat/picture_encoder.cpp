#include "app/chat/picture_encoder.h"

#include <QPointer>

#include "app/chat/stored_picture.h"

namespace dray::app {
namespace {

std::shared_ptr<const EncodedPicture> recallOrEncode(ChatEngine& engine, const Attachments& attachments,
                                                     const Attachment& picture, const Vision& vision,
                                                     const Control& control) {
    control.throwIfStopped();
    if (vision.isElsewhere())
        return std::make_shared<const EncodedPicture>(vision.layout(picture.size, picture.detail));
    const EncodingCache cache(attachments);
    if (auto kept = cache.find(picture, vision)) return kept;
    const Picture pixels = pixelsOf(attachments, picture);
    auto encoded = std::make_shared<const EncodedPicture>(engine.encode(pixels, picture.detail, control));
    cache.keep(picture, vision, *encoded);
    return encoded;
}

}  // namespace

PictureEncoder::PictureEncoder(ModelSlot& slot, const Attachments& attachments)
    : slot_(slot), attachments_(attachments) {
    connect(&slot, &ModelSlot::stateChanged, this, &PictureEncoder::onModelState);
}

std::vector<std::shared_ptr<Encoding>> PictureEncoder::wanted() {
    std::erase_if(requests_, [](const auto& request) { return request.expired(); });
    return {requests_.begin(), requests_.end()};
}

std::shared_ptr<const Encoding> PictureEncoder::request(const Attachment& picture) {
    advanceSoon();
    for (const std::shared_ptr<Encoding>& known : wanted()) {
        if (known->picture.hash != picture.hash || known->picture.detail != picture.detail) continue;
        if (known->state == Encoding::State::Failed) known->state = Encoding::State::Waiting;
        return known;
    }
    auto fresh = std::make_shared<Encoding>(picture);
    requests_.push_back(fresh);
    return fresh;
}

void PictureEncoder::onModelState() {
    const bool ready = slot_.state() == ModelSlot::State::Ready;
    for (const std::shared_ptr<Encoding>& encoding : wanted()) {
        const bool holds = encoding->state == Encoding::State::Done &&
                           (!ready || encoding->fingerprint == slot_.model().vision.fingerprint);
        if (holds) continue;
        std::exchange(encoding->stop, {}).request_stop();
        encoding->state = Encoding::State::Waiting;
        encoding->result = nullptr;
    }
    advanceSoon();
}

// Not at once: those who find that their pictures do not fit a new model must first be able to withdraw them.
void PictureEncoder::advanceSoon() { QMetaObject::invokeMethod(this, &PictureEncoder::advance, Qt::QueuedConnection); }

void PictureEncoder::advance() {
    const LoadedModel& model = slot_.model();
    if (busy_ || slot_.state() != ModelSlot::State::Ready || !model.vision.sees()) return;
    for (const std::shared_ptr<Encoding>& encoding : wanted()) {
        if (encoding->state == Encoding::State::Waiting &&
            model.vision.fits({&encoding->picture, 1}, model.plan.context)) {
            start(encoding);
            break;
        }
    }
    if (busy_) emit changed();
}

void PictureEncoder::start(const std::shared_ptr<Encoding>& encoding) {
    busy_ = true;
    encoding->state = Encoding::State::Running;
    encoding->progress = {};
    encoding->clock.invalidate();
    encoding->fingerprint = slot_.model().vision.fingerprint;

    // The job may outlive both. An encoding that has gone has been stopped.
    Worker& thread = slot_.engineThread();
    const QPointer<PictureEncoder> self(this);
    const std::stop_token stop = encoding->stop.get_token();
    Encoding* const target = encoding.get();
    const auto report = [&thread, self, stop, target](const Progress& progress) {
        thread.deliverUnless(stop, [self, target, progress] {
            if (!target->clock.isValid()) target->clock.start();
            target->progress = progress;
            if (self) emit self->progressed();
        });
    };
    const auto finish = [self, stop, target](const std::shared_ptr<const EncodedPicture>& result,
                                             const Failure& failure) {
        if (!stop.stop_requested()) {
            target->state = result ? Encoding::State::Done : Encoding::State::Failed;
            target->result = result;
            target->failure = failure;
        }
        if (!self) return;
        self->busy_ = false;
        self->advanceSoon();
        emit self->changed();
    };
    thread.run(
        [&thread, &engine = slot_.engine(), attachments = attachments_, picture = encoding->picture,
         vision = slot_.model().vision, control = Control{stop, report}, finish] {
            thread.deliver([finish, result = recallOrEncode(engine, attachments, picture, vision, control)] {
                finish(result, {});
            });
        },
        std::bind_front(finish, nullptr));
}

}  // namespace dray::app
