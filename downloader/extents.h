#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace dray::hub {

// The bytes from `begin` up to, and not including, `end`.
struct Extent {
    uint64_t begin = 0;
    uint64_t end = 0;

    bool empty() const { return begin >= end; }
    uint64_t size() const { return empty() ? 0 : end - begin; }
};

// A set of a file's bytes.
class Extents {
public:
    // Reads what `text()` wrote, up to the first thing that it did not, and drops all from `limit` on.
    static Extents parse(std::string_view text, uint64_t limit);
    std::string text() const;

    void add(Extent extent);
    uint64_t bytes() const;
    // The first run of bytes within `extent` that the set lacks; empty if there is none.
    Extent firstGap(Extent extent) const;
    // How many bytes it has from the file's start without a gap.
    uint64_t prefix() const { return firstGap({0, UINT64_MAX}).begin; }

private:
    std::map<uint64_t, uint64_t> ends_;  // by beginning; no two touch
};

}  // namespace dray::hub
