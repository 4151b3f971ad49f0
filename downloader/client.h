#pragma once

#include <functional>
#include <string>
#include <vector>

#include "downloader/extents.h"
#include "downloader/http.h"
#include "downloader/model_name.h"
#include "downloader/retries.h"
#include "downloader/variant.h"

namespace dray::hub {

struct Listing {
    std::string commit;
    std::vector<RepositoryFile> files;  // all with safe paths
    std::string info;                   // the Hub's JSON about the model
};

// The URL of the page after this one; empty at the end.
std::string nextPage(const Response& response);

// The Hub's protocol, for one repository.
class Client {
public:
    // Takes a piece of a file, and where it belongs. A server that ignores ranges begins at 0.
    using Sink = std::function<void(const Response&, uint64_t offset, std::string_view)>;

    Client(const Environment& environment, ModelName name, Monitor& monitor);

    // These three retry passing faults. `commit`, if the Hub still has it, stands in for the name's revision.
    Listing list(const std::string& commit = {});
    // A successful answer from the Hub's API.
    Response get(const std::string& url);
    // A part of a file; shorter where the file ends.
    std::string read(const std::string& commit, const RepositoryFile& file, uint64_t offset, uint64_t length);

    // For callers that run several requests at once.
    std::string urlOf(const std::string& commit, const RepositoryFile& file) const;
    Request requestFor(const std::string& url, const RepositoryFile& file, Extent extent, Sink sink) const;
    void requireSuccess(const Response& response);
    Http& http() { return http_; }
    Retries& retries() { return retries_; }

private:
    Response getInfo(const std::string& commit);
    Response send(Request request);
    void withRetries(const std::function<void()>& attempt);

    const Environment& environment_;
    ModelName name_;
    Monitor& monitor_;
    Http http_;
    Retries retries_;
    std::string token_;  // until the Hub refuses it
};

}  // namespace dray::hub
