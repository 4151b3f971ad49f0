#pragma once

#include "app/exchange/bundle.h"
#include "inference/core/json.h"

namespace dray::app {

// Reads an export's JSON one conversation or attachment at a time, in UTF-8, UTF-16 or UTF-32. Calls throw Error.
struct ExportReader {
    // `origin` says where the value lies, for messages.
    using OnValue = std::function<void(const nlohmann::json& value, const std::string& origin)>;

    // What has no handler is not parsed.
    OnValue onConversation;
    OnValue onAttachment;
    OnValue onFolder;
    std::function<void(uint64_t bytes)> onRead;

    // Returns the rest of the document.
    nlohmann::json read(const Bundle& bundle, const Bundle::Member& document) const;
};

}  // namespace dray::app
