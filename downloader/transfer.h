#pragma once

#include <list>

#include "downloader/client.h"
#include "downloader/partial_blob.h"
#include "downloader/speed_limit.h"

namespace dray::hub {

// Fetches what one blob lacks, in closed ranges over several connections, all on the calling thread. While it writes
// it does not read, so a slow disk slows the network and fills no memory.
class Transfer {
public:
    Transfer(const Environment& environment, Client& client, Monitor& monitor, SpeedLimit& limit, PartialBlob& blob,
             const std::string& commit, const RepositoryFile& file);

    void run();

private:
    struct Range {
        Extent extent;
        bool reusesLink = false;
        int round = 0;
        bool brought = false;  // anything new
        uint64_t unwrittenAt = 0;
        std::string unwritten;
        std::shared_ptr<Exchange> exchange;
    };

    bool mayStartRange() const;
    void startRanges();
    void take(Range& range, const Response& response, uint64_t offset, std::string_view bytes);
    void write(Range& range);
    void conclude(const Range& range);
    void forgetLink();

    const Environment& environment_;
    Client& client_;
    Monitor& monitor_;
    SpeedLimit& limit_;
    PartialBlob& blob_;
    const RepositoryFile& file_;
    const std::string url_;
    const uint64_t rangeBytes_;

    std::list<Range> ranges_;
    std::string link_;       // the signed one that the Hub last redirected to
    bool parallel_ = false;  // once an answer has shown where the file is, and that ranges are honoured
    int round_ = 0;          // ranges that start in one round and fail count as one failure
    int refusedLinks_ = 0;   // fresh ones, in a row
    Clock::time_point retryAt_;
};

}  // namespace dray::hub
