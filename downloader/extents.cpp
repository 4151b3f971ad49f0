#include "downloader/extents.h"

#include <fmt/core.h>

#include "downloader/text.h"

namespace dray::hub {

Extents Extents::parse(std::string_view text, uint64_t limit) {
    Extents extents;
    for (; text.find(';') != std::string_view::npos; text = after(text, ";")) {
        const auto begin = leadingNumber(text);
        const auto end = leadingNumber(after(text.substr(0, text.find(';')), "-"));
        if (!begin || !end) break;
        extents.add({*begin, std::min(*end, limit)});
    }
    return extents;
}

std::string Extents::text() const {
    std::string text;
    for (const auto& [begin, end] : ends_) text += fmt::format("{}-{};", begin, end);
    return text;
}

void Extents::add(Extent extent) {
    if (extent.empty()) return;
    auto other = ends_.upper_bound(extent.begin);
    if (other != ends_.begin() && std::prev(other)->second >= extent.begin) --other;
    for (; other != ends_.end() && other->first <= extent.end; other = ends_.erase(other)) {
        extent = {std::min(extent.begin, other->first), std::max(extent.end, other->second)};
    }
    ends_[extent.begin] = extent.end;
}

uint64_t Extents::bytes() const {
    uint64_t bytes = 0;
    for (const auto& [begin, end] : ends_) bytes += end - begin;
    return bytes;
}

Extent Extents::firstGap(Extent extent) const {
    const auto next = ends_.upper_bound(extent.begin);
    if (next != ends_.begin()) extent.begin = std::max(extent.begin, std::prev(next)->second);
    if (next != ends_.end()) extent.end = std::min(extent.end, next->first);
    return extent;
}

}  // namespace dray::hub
