#include "ui/models/dial.h"

#include <algorithm>

namespace dray::ui {

using app::kAutomatic;

void Dial::show(DialScale scale, std::optional<int64_t> own, int64_t inherited) {
    scale_ = std::move(scale);
    own_ = own;
    inherited_ = inherited;
    emit changed();
}

void Dial::moveTo(int position) {
    if (position < 0 || position >= steps()) return;
    const int64_t value = scale_.steps[position];
    emit edited(value == inherited_ ? std::nullopt : std::optional(value));
}

void Dial::reset() { emit edited(own_ ? std::nullopt : std::optional(kAutomatic)); }

QString Dial::value() const {
    const bool inherits = !own_ && inherited_ != kAutomatic;
    // A choice shows its value itself.
    if (!scale_.labels.isEmpty() && position() >= 0) return inherits ? tr("Default") : QString();
    if (effective() == kAutomatic) return tr("Automatic");
    return inherits ? tr("Default: %1").arg(scale_.value) : scale_.value;
}

int Dial::position() const {
    const std::vector<int64_t>& all = scale_.steps;
    if (!scale_.labels.isEmpty()) {
        const auto found = std::ranges::find(all, effective());
        return found == all.end() ? -1 : static_cast<int>(found - all.begin());
    }
    const int64_t value = effective() == kAutomatic ? scale_.automatic : effective();
    return std::min(static_cast<int>(std::ranges::lower_bound(all, value) - all.begin()), steps() - 1);
}

QString Dial::resetName() const {
    if (own_ && inherited_ != kAutomatic) return tr("%1: use the default").arg(title());
    const bool isSet = own_ || (inherited_ != kAutomatic && scale_.labels.isEmpty());
    return isSet ? tr("%1: back to automatic").arg(title()) : QString();
}

}  // namespace dray::ui
