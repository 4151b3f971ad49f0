#pragma once

#include "app/server/job.h"

namespace dray::server {

// Writes one reply as OpenAI's interface has it.
class ReplyWriter {
public:
    // The request must outlive it.
    ReplyWriter(const ApiRequest& request, std::string model);

    // Server-sent events, with the last of them if the news ends the reply.
    std::string events(News news);
    // For a reply that is not streamed: all the news goes here, and then `whole` has it.
    void collect(News news);
    Json whole(const Generation& result);

private:
    bool isChat() const { return !request_.chat.plainText; }
    Json envelope(bool chunk, Json choices) const;
    std::string chunk(Json delta, const Generation* result = nullptr);
    Json choice(const char* key, Json said, const Generation* result);
    Json takeOdds();
    Json callsOf(const Generation& result, bool indexed) const;

    const ApiRequest& request_;
    std::string model_;
    std::string id_;
    int64_t created_;
    bool begun_ = false;
    std::string text_;
    std::string reasoning_;
    std::vector<TokenOdds> odds_;  // not yet written
    size_t textOffset_ = 0;
};

}  // namespace dray::server
