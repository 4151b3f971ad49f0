#include "app/server/refusal.h"

#include <nlohmann/json.hpp>

#include "app/chat/failure.h"
#include "inference/core/error.h"

namespace dray::server {

Json Refusal::toJson() const {
    const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    const char* type = status >= 500   ? "server_error"
                       : status == 429 ? "rate_limit_error"
                       : status == 401 ? "authentication_error"
                       : status == 403 ? "permission_error"
                                       : "invalid_request_error";
    return {{"error", {{"message", what()}, {"type", type}, {"param", orNull(param)}, {"code", orNull(code)}}}};
}

Refusal refusalFor(const std::exception& exception) {
    if (const auto* refusal = dynamic_cast<const Refusal*>(&exception)) return *refusal;
    const auto* error = dynamic_cast<const Error*>(&exception);
    if (error == nullptr) return {500, app::failureOf(exception).message};
    switch (error->fault()) {
        case Fault::ContextFull: return {400, error->what(), "messages", "context_length_exceeded"};
        case Fault::BadFile:
        case Fault::BadRequest:
        case Fault::BadTemplate:
        case Fault::Unsupported: return {400, error->what()};
        case Fault::Stopped: return {503, "The model was unloaded during this request."};
        default: return {500, error->what()};
    }
}

void refuseField(const std::string& field, std::string_view problem) {
    throw Refusal(400, fmt::format("\"{}\" {}.", field, problem), field);
}

}  // namespace dray::server
