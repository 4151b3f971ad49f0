#pragma once

#include <functional>
#include <string>
#include <vector>

#include "downloader/error.h"
#include "downloader/http.h"
#include "downloader/model_name.h"
#include "downloader/variant.h"

namespace dray::hub {

struct Listing {
    std::string commit;
    std::vector<RepositoryFile> files;  // all with safe paths
    std::string info;                   // the Hub's JSON about the model
};

// The URL of the page after this one; empty at the end.
std::string nextPage(const Response& response);

// The Hub's protocol, for one repository. Every call retries passing faults.
class Client {
public:
    Client(const Environment& environment, ModelName name, Monitor& monitor);

    Listing list();

    // Hands `sink` the bytes of a file from `offset` to its end, in order and each once.
    void fetch(const std::string& commit, const RepositoryFile& file, uint64_t offset,
               const std::function<void(std::string_view)>& sink);

    // A successful answer from the Hub's API.
    Response get(const std::string& url);
    // A part of a file; shorter where the file ends.
    std::string read(const std::string& commit, const RepositoryFile& file, uint64_t offset, uint64_t length);

private:
    Response send(Request request);
    [[noreturn]] void explain(const Response& response);
    // Waits before another attempt, or throws if there should be none.
    void recoverFrom(const Error& error);

    const Environment& environment_;
    ModelName name_;
    Monitor& monitor_;
    Http http_;
    bool everAnswered_ = false;
    bool tokenRefused_ = false;
    int failures_ = 0;  // since anything last arrived
    std::chrono::seconds askedToWait_{0};
};

}  // namespace dray::hub
