#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace dray::vulkan {

// The ladder of kernels. Each rung uses all that those before it use.
enum class Variant { Plain, Subgroups, Dot, Cooperative };
constexpr std::array<std::string_view, 4> kVariantNames = {"plain", "subgroups", "dot", "cooperative"};

std::optional<Variant> variantNamed(std::string_view name);

// Faults to stage. Each strikes once, when its count runs out.
struct StagedFaults {
    std::atomic<int64_t> allocationsLeft = 0;
    std::atomic<int64_t> submitsLeft = 0;
};

// What DRAY_VULKAN says; see docs/devices.md. A limit of zero is none.
struct Switches {
    Variant kernels = Variant::Cooperative;
    std::optional<Variant> wrong;  // from this rung up, results are spoiled
    uint64_t largestBuffer = 0;
    uint64_t mostGroups = 0;
    uint64_t macsPerSubmit = 0;
    uint64_t memory = 0;
    uint64_t copies = 1;
    bool unchecked = false;
    bool reverse = false;
    bool validate = false;
    bool statistics = false;
    std::shared_ptr<StagedFaults> faults;

    bool operator==(const Switches&) const = default;
};

// Throws Fault::BadRequest for what it does not know.
Switches parseSwitches(std::string_view text);

// Staged faults go on counting until a call finds that the variable has changed.
Switches switchesFromEnvironment();

}  // namespace dray::vulkan
