#pragma once

#include "app/chat/chat_engine.h"
#include "app/history/attachments.h"

namespace dray::remote {

// An engine that answers for remote models too, and leaves the others to `local`.
std::unique_ptr<app::ChatEngine> withRemoteModels(std::unique_ptr<app::ChatEngine> local, app::Attachments attachments);

}  // namespace dray::remote
