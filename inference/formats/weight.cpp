#include "inference/formats/weight.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "inference/core/error.h"
#include "inference/platform/file.h"

namespace dray {
namespace {

// Far above any model, and low enough that no size or offset overflows.
constexpr int64_t kMaxValues = int64_t{1} << 44;
constexpr uint64_t kMaxOffset = uint64_t{1} << 56;

}  // namespace

int64_t Weight::rows() const {
    int64_t count = 1;
    for (size_t axis = 1; axis < shape.size(); ++axis) count *= shape[axis];
    return count;
}

void Weight::read(int64_t firstRow, std::span<std::byte> bytes) const {
    if (assemble) return assemble(firstRow, bytes);
    uint64_t skip = firstRow * rowBytes();
    for (const Extent& extent : extents) {
        if (bytes.empty()) break;
        if (skip >= extent.bytes) {
            skip -= extent.bytes;
            continue;
        }
        const size_t count = std::min<uint64_t>(bytes.size(), extent.bytes - skip);
        extent.file->read(extent.offset + skip, bytes.first(count));
        extent.file->requireUnchanged();
        bytes = bytes.subspan(count);
        skip = 0;
    }
}

std::byte* Weight::readDirectly(int64_t firstRow, int64_t count, std::byte* space) const {
    const uint64_t wanted = count * rowBytes();
    uint64_t skip = firstRow * rowBytes();
    auto extent = extents.begin();
    for (; extent != extents.end() && skip >= extent->bytes; ++extent) skip -= extent->bytes;
    if (assemble || extent == extents.end() || skip + wanted > extent->bytes) {
        read(firstRow, {space, wanted});
        return space;
    }
    std::byte* start = extent->file->readDirectly(extent->offset + skip, wanted, space);
    extent->file->requireUnchanged();
    return start;
}

std::vector<float> Weight::readFloats(int64_t firstRow, int64_t count) const {
    std::vector<std::byte> stored(count * rowBytes());
    read(firstRow, stored);
    std::vector<float> values(count * columns());
    decode(format, stored.data(), values);
    return values;
}

void locate(Weight& weight, const std::shared_ptr<const File>& file, uint64_t dataStart, uint64_t offset) {
    const std::string path = file->path().string();
    int64_t values = 1;
    for (const int64_t size : weight.shape) {
        if (size < 0 || size > kMaxValues / values) {
            fail(Fault::BadFile, "{} is damaged: tensor {} has the absurd shape {}.", path, weight.name, weight.shape);
        }
        values *= std::max<int64_t>(size, 1);
    }
    const FormatInfo& info = infoOf(weight.format);
    if (weight.columns() % info.blockValues != 0) {
        fail(Fault::BadFile, "{} is damaged: tensor {} has rows of {} values, but {} comes in blocks of {}.", path,
             weight.name, weight.columns(), info.name, info.blockValues);
    }
    if (offset > kMaxOffset) fail(Fault::BadFile, "{} is damaged: tensor {} has an absurd offset.", path, weight.name);
    weight.extents = {{file, dataStart + offset, static_cast<uint64_t>(weight.bytes())}};
}

}  // namespace dray
