#pragma once

#include "downloader/error.h"
#include "downloader/http.h"
#include "downloader/model_name.h"

// What the Hub means by an HTTP error.
namespace dray::hub {

enum class TokenState { None, Sent, Refused };

// The status and what the server said, for a message.
std::string describeAnswer(const Response& response);
bool refusesToken(const Response& response);
std::chrono::seconds waitAskedBy(const Response& response);

Error errorFor(const Response& response, const std::string& endpoint, const ModelName& name, TokenState token);

}  // namespace dray::hub
