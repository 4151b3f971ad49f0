#pragma once

#include <QElapsedTimer>
#include <QObject>

#include "app/chat/encoding_cache.h"
#include "app/chat/model_slot.h"

namespace dray::app {

// A picture on its way through the loaded model's encoder. The work stops when nobody holds it any longer.
struct Encoding {
    enum class State { Waiting, Running, Done, Failed };

    explicit Encoding(Attachment attachment) : picture(std::move(attachment)) {}
    Encoding(const Encoding&) = delete;
    Encoding& operator=(const Encoding&) = delete;
    ~Encoding() { stop.request_stop(); }

    Attachment picture;
    State state = State::Waiting;  // for a model that sees, or for its turn
    Progress progress;
    QElapsedTimer clock;  // since the first report of progress
    std::string fingerprint;
    std::shared_ptr<const EncodedPicture> result;
    Failure failure;
    std::stop_source stop;
};

using Encodings = std::vector<std::shared_ptr<const Encoding>>;

// Encodes pictures one at a time on the engine's thread, whenever a model that sees is loaded. No call waits.
class PictureEncoder : public QObject {
    Q_OBJECT

public:
    PictureEncoder(ModelSlot& slot, const Attachments& attachments);

    // Joins the work on the same picture at the same detail, if there is any. One that failed is tried again.
    std::shared_ptr<const Encoding> request(const Attachment& picture);
    bool busy() const { return busy_; }

signals:
    void progressed();
    void changed();  // an encoding's state, or `busy`

private:
    std::vector<std::shared_ptr<Encoding>> wanted();
    void onModelState();
    void advanceSoon();
    void advance();
    void start(const std::shared_ptr<Encoding>& encoding);

    ModelSlot& slot_;
    Attachments attachments_;
    std::vector<std::weak_ptr<Encoding>> requests_;
    bool busy_ = false;
};

}  // namespace dray::app
