#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "downloader/environment.h"
#include "downloader/variant.h"

namespace dray::hub {

// Reads parts of a commit's files for several threads at once, each on a connection that is kept for the next.
class RangeReader {
public:
    RangeReader(Environment environment, ModelName name, std::string commit, std::stop_token stop);
    ~RangeReader();

    // The range must lie within the file. Throws hub::Error.
    std::string read(const RepositoryFile& file, uint64_t offset, uint64_t length);

private:
    struct Line;
    std::unique_ptr<Line> takeLine();

    const Environment environment_;
    const ModelName name_;
    const std::string commit_;
    const std::stop_token stop_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Line>> idle_;
};

}  // namespace dray::hub
