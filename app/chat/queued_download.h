#pragma once

#include "downloader/queue.h"

namespace dray::app {

// Queues a Hub name for the folder that it belongs in, or takes its download up again. It reads the disk.
void enqueue(hub::Queue& queue, const std::string& name);

// As resolveRunnableModel, but a download goes through `queue`. It blocks until the model is there.
// A stop ends only the wait: the download goes on. `onJob` is told the name of the job that it waits for.
std::filesystem::path resolveThrough(hub::Queue& queue, const std::string& name, const hub::Control& control,
                                     const std::function<void(const std::string& job)>& onJob);

}  // namespace dray::app
