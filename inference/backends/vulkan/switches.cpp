#include "inference/backends/vulkan/switches.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <string>

#include "inference/core/error.h"

namespace dray::vulkan {
namespace {

constexpr double kLargest = 1e18;
constexpr double kMostCopies = 16;

// One `name` or `name=value`.
class Switch {
public:
    explicit Switch(std::string_view text) : text_(text), name_(text.substr(0, text.find('='))) {
        if (name_.size() < text.size()) value_ = text.substr(name_.size() + 1);
    }

    void applyTo(Switches& switches) const {
        if (text_ == "reverse") {
            switches.reverse = true;
        } else if (text_ == "unchecked") {
            switches.unchecked = true;
        } else if (text_ == "validate") {
            switches.validate = true;
        } else if (text_ == "statistics") {
            switches.statistics = true;
        } else if (name_ == "kernels") {
            switches.kernels = variant();
        } else if (name_ == "wrong") {
            switches.wrong = variant();
        } else if (name_ == "largest-buffer") {
            switches.largestBuffer = number(1);
        } else if (name_ == "most-groups") {
            switches.mostGroups = number(1);
        } else if (name_ == "macs-per-submit") {
            switches.macsPerSubmit = number(1);
        } else if (name_ == "memory") {
            switches.memory = number(1);
        } else if (name_ == "copies") {
            switches.copies = number(1, kMostCopies);
        } else if (name_ == "fail-allocation") {
            faultsOf(switches).allocationsLeft = static_cast<int64_t>(number(1));
        } else if (name_ == "lose-after") {
            faultsOf(switches).submitsLeft = static_cast<int64_t>(number(0)) + 1;
        } else {
            refuse("Dray has no such switch; docs/devices.md lists them");
        }
    }

private:
    static StagedFaults& faultsOf(Switches& switches) {
        if (!switches.faults) switches.faults = std::make_shared<StagedFaults>();
        return *switches.faults;
    }

    [[noreturn]] void refuse(std::string_view why) const {
        fail(Fault::BadRequest, "DRAY_VULKAN has \"{}\", but {}.", text_.substr(0, 60), why);
    }

    Variant variant() const {
        if (const auto found = variantNamed(value_)) return *found;
        refuse("it must name plain, subgroups, dot or cooperative");
    }

    uint64_t number(double least, double most = kLargest) const {
        std::string_view digits = value_;
        const size_t unit = digits.empty() ? std::string_view::npos : std::string_view("KMG").find(digits.back());
        const int shift = unit == std::string_view::npos ? 0 : 10 * static_cast<int>(unit + 1);
        if (shift > 0) digits.remove_suffix(1);
        double value = 0;
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
        value = std::ldexp(value, shift);
        if (error == std::errc() && end == digits.data() + digits.size() && value >= least && value <= most) {
            return static_cast<uint64_t>(value);
        }
        refuse(fmt::format("it needs a number from {} to {}, which may end in K, M or G", least, most));
    }

    std::string_view text_;
    std::string_view name_;
    std::string_view value_;
};

}  // namespace

std::optional<Variant> variantNamed(std::string_view name) {
    const auto* found = std::ranges::find(kVariantNames, name);
    if (found == kVariantNames.end()) return std::nullopt;
    return static_cast<Variant>(found - kVariantNames.begin());
}

Switches parseSwitches(std::string_view text) {
    Switches switches;
    while (!text.empty()) {
        const std::string_view item = text.substr(0, text.find(','));
        if (!item.empty()) Switch(item).applyTo(switches);
        text.remove_prefix(std::min(item.size() + 1, text.size()));
    }
    return switches;
}

Switches switchesFromEnvironment() {
    static std::mutex mutex;
    static std::string lastText;
    static Switches last;
    const std::scoped_lock lock(mutex);
    const char* variable = std::getenv("DRAY_VULKAN");
    if (const std::string text = variable != nullptr ? variable : ""; text != lastText) {
        last = parseSwitches(text);
        lastText = text;
    }
    return last;
}

}  // namespace dray::vulkan
