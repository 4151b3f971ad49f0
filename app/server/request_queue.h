#pragma once

#include <deque>

#include "app/chat/model_slot.h"
#include "app/server/job.h"

namespace dray::server {

// Gives the engine one job at a time, in order of arrival, and loads its model first. The window hands over its turns
// one at a time too, so the two alternate.
class RequestQueue : public QObject {
public:
    // `onBusy` is told whether there are jobs.
    RequestQueue(app::ModelSlot& slot, std::function<void(bool)> onBusy);
    ~RequestQueue() override;

    // From any thread.
    void submit(const std::shared_ptr<Job>& job);

private:
    // The last request's, which a conversation's next one mostly repeats. Only the engine's thread uses them.
    using Encodings = std::map<std::string, std::shared_ptr<const EncodedPicture>>;

    void onModelState();
    void advance();
    void start();
    static Generation answer(Job& job, app::ChatEngine& engine, const app::LoadedModel& model, Encodings& known);

    app::ModelSlot& slot_;
    std::function<void(bool)> onBusy_;
    std::deque<std::shared_ptr<Job>> waiting_;
    std::shared_ptr<Job> running_;
    std::shared_ptr<Encodings> encodings_ = std::make_shared<Encodings>();
    bool choosing_ = false;
};

}  // namespace dray::server
