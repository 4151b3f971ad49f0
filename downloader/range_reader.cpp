#include "downloader/range_reader.h"

#include "downloader/client.h"

namespace dray::hub {

struct RangeReader::Line {
    explicit Line(const RangeReader& reader)
        : monitor({.stop = reader.stop_}), client(reader.environment_, reader.name_, monitor) {}

    Monitor monitor;
    Client client;
};

RangeReader::RangeReader(Environment environment, ModelName name, std::string commit, std::stop_token stop)
    : environment_(std::move(environment)),
      name_(std::move(name)),
      commit_(std::move(commit)),
      stop_(std::move(stop)) {}

RangeReader::~RangeReader() = default;

std::unique_ptr<RangeReader::Line> RangeReader::takeLine() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Line>(*this);
    std::unique_ptr<Line> line = std::move(idle_.back());
    idle_.pop_back();
    return line;
}

std::string RangeReader::read(const RepositoryFile& file, uint64_t offset, uint64_t length) {
    if (length == 0) return {};
    std::unique_ptr<Line> line = takeLine();
    std::string bytes = line->client.read(commit_, file, offset, length);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(line));
    return bytes;
}

}  // namespace dray::hub
