#include "ui/models/reply_numbers.h"

#include <QLocale>
#include <cmath>

namespace dray::ui {
namespace {

template <auto Member>
auto& fieldIn(app::ReplySettings& settings) {
    if constexpr (requires { settings.*Member; }) {
        return settings.*Member;
    } else {
        return settings.sampling.*Member;
    }
}

template <auto Member>
constexpr ReplyNumber::Access accessTo() {
    using Field = std::remove_reference_t<decltype(fieldIn<Member>(std::declval<app::ReplySettings&>()))>;
    return {[](app::ReplySettings settings) { return std::optional<double>(fieldIn<Member>(settings)); },
            [](app::ReplySettings& settings, std::optional<double> value) { fieldIn<Member>(settings) = Field(value); },
            std::is_integral_v<typename Field::value_type>};
}

QString spell(double value, bool whole) {
    QLocale locale;
    locale.setNumberOptions(QLocale::OmitGroupSeparator);
    return whole ? locale.toString(value, 'f', 0) : locale.toString(value, 'g', 6);
}

}  // namespace

std::span<const ReplyNumber> ReplyNumber::all() {
    using S = SamplingSettings;
    constexpr double kMany = 1e9;
    constexpr double kLargestSeed = 4294967295;
    static const std::array<ReplyNumber, 10> numbers{{
        {QT_TR_NOOP("Temperature"), accessTo<&S::temperature>(), {0, 100}, {0, 2, 0.05}},
        {QT_TR_NOOP("Top-p"), accessTo<&S::topP>(), {0, 1}, {0, 1, 0.01}},
        {QT_TR_NOOP("Longest reply"),
         accessTo<&app::ReplySettings::maxTokens>(),
         {1, kMany},
         {},
         QT_TR_NOOP("No limit")},
        {QT_TR_NOOP("Top-k"), accessTo<&S::topK>(), {0, kMany}, {0, 200, 1}},
        {QT_TR_NOOP("Min-p"), accessTo<&S::minP>(), {0, 1}, {0, 0.5, 0.01}},
        {QT_TR_NOOP("Repeat penalty"), accessTo<&S::repeatPenalty>(), {0.01, 100}, {1, 1.5, 0.01}},
        {QT_TR_NOOP("Presence penalty"), accessTo<&S::presencePenalty>(), {-100, 100}, {0, 2, 0.05}},
        {QT_TR_NOOP("Frequency penalty"), accessTo<&S::frequencyPenalty>(), {-100, 100}, {0, 2, 0.05}},
        {QT_TR_NOOP("Penalty window"), accessTo<&S::penaltyWindow>(), {-1, kMany}},
        {QT_TR_NOOP("Seed"), accessTo<&S::seed>(), {0, kLargestSeed}, {}, QT_TR_NOOP("Random")},
    }};
    return numbers;
}

QVariantMap ReplyNumber::entry(const app::ReplySettings& own, const app::ReplySettings& inherited) const {
    const std::optional<double> mine = access.get(own);
    const std::optional<double> value = mine ? mine : access.get(inherited);
    const auto placeOf = [this](double number) {
        return slider.step > 0 ? qRound((std::clamp(number, slider.least, slider.most) - slider.least) / slider.step)
                               : -1;
    };
    return {{"title", tr(title)},
            {"text", value ? spell(*value, access.whole) : QString("")},
            {"unset", *unset != 0 ? tr(unset) : QString("")},
            {"own", mine.has_value()},
            {"steps", placeOf(slider.most) + 1},
            {"place", placeOf(value.value_or(0))}};
}

QString ReplyNumber::enter(const QString& text, app::ReplySettings& settings) const {
    if (text.trimmed().isEmpty()) {
        access.set(settings, std::nullopt);
        return {};
    }
    // Either mark is a decimal point, unless the number is whole: nobody means 7 by "0,7".
    bool parsed = false;
    const double value =
        access.whole ? QLocale().toDouble(text, &parsed) : QString(text).replace(',', '.').toDouble(&parsed);
    if (parsed && value >= allowed.least && value <= allowed.most && (!access.whole || value == std::floor(value))) {
        access.set(settings, value);
        return {};
    }
    return (access.whole ? tr("%1 takes a whole number from %2 to %3.") : tr("%1 takes a number from %2 to %3."))
        .arg(tr(title), spell(allowed.least, access.whole), spell(allowed.most, access.whole));
}

void ReplyNumber::slide(int place, app::ReplySettings& settings) const {
    access.set(settings, std::clamp(slider.least + place * slider.step, slider.least, slider.most));
}

}  // namespace dray::ui
