#pragma once

#include <bit>
#include <type_traits>
#include <utility>

#include "inference/backends/books.h"
#include "inference/backends/vulkan/dispatch.h"
#include "inference/backends/vulkan/lowering/workspace.h"

namespace dray::vulkan::lowering {

// Memory that dispatches write or read, in bytes. With no rows, a shader gets a null pointer.
struct Rows {
    uint64_t address = 0;
    int64_t stride = 0;
    int64_t rowBytes = 0;
    int count = 0;
    Workspace::Lease lease;

    explicit operator bool() const { return count > 0; }
    Rows part(int first, int rows) const {
        return count > 0 ? Rows{address + first * stride, stride, rowBytes, rows, lease} : Rows{};
    }
    Rows floatsFrom(int64_t first, int64_t width) const {
        return count > 0 ? Rows{address + 4 * first, stride, 4 * width, count, lease} : Rows{};
    }
    Range range() const { return {address, static_cast<uint64_t>((count - 1) * stride + rowBytes)}; }
};

// Builds a dispatch. Scratch memory and caches reach a shader only through `reads` and `writes`, from which the
// barriers follow.
class Call {
public:
    explicit Call(std::string shader, bool usesSubgroups = false)
        : dispatch_{.kernel = {std::move(shader), {}, usesSubgroups}} {}

    Call& constants(auto... values) {
        (dispatch_.kernel.constants.push_back(wordOf(values)), ...);
        return *this;
    }
    // A constant, and the case that the shader's switches need for it.
    Call& format(Format format) {
        dispatch_.kernel.cases.push_back(codeOf(format) & 255);
        return constants(codeOf(format));
    }
    Call& numbers(auto... values) {
        (dispatch_.arguments.push_back(wordOf(values)), ...);
        return *this;
    }
    // For what no dispatch writes: weights, and what the host sends.
    Call& given(auto... addresses) {
        (numbers(uint64_t{addresses}, uint64_t{addresses} >> 32), ...);
        return *this;
    }
    Call& reads(const Rows& rows) { return use(rows, dispatch_.reads); }
    Call& writes(const Rows& rows) { return use(rows, dispatch_.writes); }
    Call& readsStrided(const Rows& rows) { return reads(rows).numbers(rows.stride); }
    Call& writesStrided(const Rows& rows) { return writes(rows).numbers(rows.stride); }

    Dispatch launch(int64_t groups, double macs) {
        dispatch_.groups = groups;
        dispatch_.macs = macs;
        return std::move(dispatch_);
    }

private:
    template <typename T>
    static uint32_t wordOf(T value) {
        if constexpr (std::is_floating_point_v<T>) {
            return std::bit_cast<uint32_t>(value);
        } else {
            return static_cast<uint32_t>(value);
        }
    }

    Call& use(const Rows& rows, std::vector<Range>& ranges) {
        if (rows) ranges.push_back(rows.range());
        return given(rows ? rows.address : 0);
    }

    Dispatch dispatch_;
};

// The work of moving so many bytes through memory, in multiplications that take as long.
inline double costOfBytes(int64_t bytes) { return 16.0 * static_cast<double>(bytes); }

}  // namespace dray::vulkan::lowering
