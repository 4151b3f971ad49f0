#include "ui/models/presets.h"

#include <nlohmann/json.hpp>

namespace dray::ui {

Presets::Presets(app::ConversationStore& store, Preferences& preferences) : store_(store), preferences_(preferences) {
    connect(&preferences, &Preferences::changed, this, &Presets::changed);
    connect(&store, &app::ConversationStore::settingsChanged, this, [this](const app::Id& conversation) {
        if (conversation == conversation_) show(conversation);
    });
    prepareNewChat();
}

void Presets::show(const app::Id& conversation) {
    conversation_ = conversation;
    replaced_.reset();
    emit changed();
}

void Presets::prepareNewChat() {
    app::ReplySettings fresh = presetNamed(preferences_.settings().defaultPreset);
    if (fresh.preset.empty()) fresh.thinking = store_.settingsOf({}).thinking;
    store_.setSettings({}, std::move(fresh));
}

QStringList Presets::names() const {
    QStringList names;
    for (const auto& preset : preferences_.settings().presets) names << QString::fromStdString(preset.first);
    names.sort(Qt::CaseInsensitive);
    return names;
}

app::ReplySettings Presets::presetNamed(const std::string& name) const {
    const auto found = preferences_.settings().presets.find(name);
    if (found == preferences_.settings().presets.end()) return {};
    app::ReplySettings preset = app::fromJson(nlohmann::ordered_json::parse(found->second, nullptr, false));
    preset.preset = name;
    return preset;
}

void Presets::setDefault(bool isDefault) {
    preferences_.change([&](app::Settings& all) { all.defaultPreset = isDefault ? settings().preset : ""; });
    if (!conversation_.empty()) prepareNewChat();
}

void Presets::choose(const QString& name) {
    const app::ReplySettings before = settings();
    store_.setSettings(conversation_, presetNamed(name.toStdString()));
    if (before != presetNamed(before.preset)) replaced_ = before;
    emit changed();
}

void Presets::undo() {
    if (const auto before = std::exchange(replaced_, std::nullopt)) store_.setSettings(conversation_, *before);
}

QString Presets::objectionTo(const QString& name) const {
    if (name.isEmpty()) return tr("Give it a name.");
    return names().contains(name) ? tr("There is a preset called “%1” already.").arg(name) : QString();
}

QString Presets::saveAs(const QString& name) {
    QString objection = objectionTo(name.simplified());
    if (!objection.isEmpty()) return objection;
    keep(name.simplified().toStdString(), settings());
    label(name.simplified().toStdString());
    return {};
}

QString Presets::rename(const QString& name) {
    if (name.simplified() == current()) return {};
    QString objection = objectionTo(name.simplified());
    if (!objection.isEmpty()) return objection;
    const bool wasDefault = isDefault();
    keep(name.simplified().toStdString(), presetNamed(settings().preset));
    remove();
    label(name.simplified().toStdString());
    if (wasDefault) setDefault(true);
    return {};
}

void Presets::remove() {
    if (isDefault()) setDefault(false);
    preferences_.change([&](app::Settings& all) { all.presets.erase(settings().preset); });
    label("");
}

void Presets::keep(const std::string& name, app::ReplySettings preset) {
    preset.preset.clear();
    preferences_.change([&](app::Settings& all) { all.presets[name] = app::toJson(preset).dump(); });
    if (name == preferences_.settings().defaultPreset && !conversation_.empty()) prepareNewChat();
}

void Presets::label(const std::string& name) {
    app::ReplySettings labelled = settings();
    labelled.preset = name;
    store_.setSettings(conversation_, std::move(labelled));
}

}  // namespace dray::ui
