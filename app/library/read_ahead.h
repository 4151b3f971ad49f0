#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace dray::app {

// Serves the many small reads of a header's parser from a few growing ranges of a distant file. For one thread.
class ReadAhead {
public:
    using Fetch = std::function<std::string(uint64_t offset, uint64_t length)>;

    // `familiar`, if any, is a stretch of another file. Where this one has the same first and last kilobytes, as far
    // apart, what lies between is taken from there and not fetched.
    ReadAhead(uint64_t size, Fetch fetch, std::shared_ptr<const std::string> familiar = {});

    // The range must lie within the file.
    void read(uint64_t offset, std::span<std::byte> bytes);

    const std::string& start() const { return start_; }  // of the file, as far as it is known
    bool borrowed() const { return borrowed_; }

private:
    bool borrow();

    uint64_t size_;
    Fetch fetch_;
    std::shared_ptr<const std::string> familiar_;
    std::string start_;
    uint64_t step_;
    bool borrowed_ = false;
};

}  // namespace dray::app
