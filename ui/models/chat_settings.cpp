#include "ui/models/chat_settings.h"

#include "ui/models/reply_numbers.h"

namespace dray::ui {
namespace {

constexpr int kUsualNumbers = 3;

std::vector<std::string> stopStringsIn(const QString& text) {
    std::vector<std::string> stops;
    for (const QString& line : text.split('\n', Qt::SkipEmptyParts)) {
        QStringList pieces = line.split(R"(\\)");
        stops.push_back(pieces.replaceInStrings(R"(\n)", "\n").join('\\').toStdString());
    }
    return stops;
}

QString linesOf(const std::vector<std::string>& stops) {
    QStringList lines;
    for (const std::string& stop : stops)
        lines << QString::fromStdString(stop).replace('\\', R"(\\)").replace('\n', R"(\n)");
    return lines.join('\n');
}

}  // namespace

ChatSettings::ChatSettings(app::ConversationStore& store, const app::PromptWatch& watch)
    : store_(store), watch_(watch) {
    connect(&store, &app::ConversationStore::settingsChanged, this, &ChatSettings::refresh);
    connect(&watch, &app::PromptWatch::traitsChanged, this, &ChatSettings::refresh);
    refresh();
}

void ChatSettings::show(const app::Id& conversation) {
    conversation_ = conversation;
    refresh();
}

void ChatSettings::change(const std::function<void(app::ReplySettings&)>& edit) {
    app::ReplySettings edited = settings();
    edit(edited);
    if (edited != settings()) store_.setSettings(conversation_, std::move(edited));
}

void ChatSettings::refresh() {
    if (stopStringsIn(stopText_) != settings().stopStrings) stopText_ = linesOf(settings().stopStrings);
    const app::ReplySettings inherited{.sampling =
                                           watch_.traits() != nullptr ? watch_.traits()->sampling : kDefaultSampling};
    QVariantList entries;
    unusualChanged_ = !settings().stopStrings.empty();
    for (const ReplyNumber& number : ReplyNumber::all()) {
        QVariantMap entry = number.entry(settings(), inherited);
        entry["number"] = entries.size();
        if (entries.size() >= kUsualNumbers && entry["own"].toBool()) unusualChanged_ = true;
        entries << entry;
    }
    usual_.assign(entries.first(kUsualNumbers));
    unusual_.assign(entries.sliced(kUsualNumbers));
    emit changed();
}

void ChatSettings::setSystemPrompt(const QString& text) {
    change([&](app::ReplySettings& settings) { settings.systemPrompt = text.toStdString(); });
}

void ChatSettings::setStopStrings(const QString& text) {
    stopText_ = text;
    change([&](app::ReplySettings& settings) { settings.stopStrings = stopStringsIn(text); });
    emit changed();
}

void ChatSettings::setDropsOldTurns(bool drops) {
    change([&](app::ReplySettings& settings) { settings.dropsOldTurns = drops; });
}

bool ChatSettings::customised() const {
    return settings() != app::ReplySettings{.preset = settings().preset, .thinking = settings().thinking};
}

QString ChatSettings::enter(int number, const QString& text) {
    QString problem;
    change([&](app::ReplySettings& settings) { problem = ReplyNumber::all()[number].enter(text, settings); });
    return problem;
}

void ChatSettings::slide(int number, int place) {
    change([&](app::ReplySettings& settings) { ReplyNumber::all()[number].slide(place, settings); });
}

std::vector<Thinking> ChatSettings::thinkingChoices() const {
    if (watch_.traits() == nullptr || watch_.traits()->thinking.empty()) return {};
    std::vector<Thinking> choices = watch_.traits()->thinking;
    choices.insert(choices.begin(), Thinking::Default);
    return choices;
}

QStringList ChatSettings::thinkingLabels() const {
    const QStringList names{tr("default"), tr("off"), tr("on"), tr("low"), tr("medium"), tr("high")};  // as Thinking
    QStringList labels;
    for (const Thinking choice : thinkingChoices()) labels << names[static_cast<int>(choice)];
    return labels;
}

int ChatSettings::thinkingPlace() const {
    const std::vector<Thinking> choices = thinkingChoices();
    const auto found = std::ranges::find(choices, settings().thinking);
    return found == choices.end() ? 0 : static_cast<int>(found - choices.begin());
}

void ChatSettings::setThinkingPlace(int place) {
    const std::vector<Thinking> choices = thinkingChoices();
    if (choices.empty()) return;
    change([&](app::ReplySettings& settings) { settings.thinking = choices[place % choices.size()]; });
}

}  // namespace dray::ui
