#include "ui/models/prompt_form.h"

#include "app/documents/template_file.h"

namespace dray::ui {

PromptForm::PromptForm(app::PromptWatch& watch, const app::ModelSlot& slot, Preferences& preferences)
    : watch_(watch), slot_(slot), preferences_(preferences) {
    connect(&watch, &app::PromptWatch::traitsChanged, this, &PromptForm::preview);
    connect(&preferences, &Preferences::changed, this, &PromptForm::changed);
}

void PromptForm::open() {
    shown_ = true;
    preview();
}

void PromptForm::close() {
    shown_ = false;
    text_.close();
}

QString PromptForm::inUse() const {
    const std::optional<std::string> replacement = preferences_.settings().chatTemplateOf(slot_.name());
    return replacement ? QString::fromStdString(*replacement) : own();
}

void PromptForm::setJinja(const QString& jinja) {
    edited_ = jinja;
    preview();
}

void PromptForm::preview() {
    if (std::exchange(model_, slot_.name()) != slot_.name()) edited_.reset();
    works_ = false;
    emit changed();
    if (!shown_) return;
    watch_.preview(resettable() ? std::optional(jinja().toStdString()) : std::nullopt,
                   [this](const std::string& prompt, int tokens, const std::string& problem) {
                       problem_ = QString::fromStdString(problem);
                       if (problem.empty() && prompt.empty()) problem_ = tr("This template writes nothing.");
                       works_ = problem_.isEmpty();
                       summary_ = works_ ? tr("What the model would get: %L1 tokens").arg(tokens) : tr("No prompt");
                       text_.setText(QString::fromStdString(prompt));
                       emit changed();
                   });
}

void PromptForm::use() {
    if (!usable()) return;
    const std::string replacement = jinja().toStdString();
    const bool differs = resettable();
    edited_.reset();
    preferences_.change([&](app::Settings& settings) {
        settings.chatTemplates.erase(slot_.name());
        if (differs) settings.chatTemplates[slot_.name()] = replacement;
    });
}

void PromptForm::load(const QUrl& file) {
    constexpr size_t kLongestShown = 128 << 10;  // which is also the most that a template may have
    worker_.runUnless(
        {},
        [file] {
            std::string text = app::readTemplateFile(file.toLocalFile().toStdString());
            if (text.size() <= kLongestShown) return text;
            fail(Fault::BadTemplate, "{} is too long for a chat template, which may have 128 KiB.",
                 file.fileName().toStdString());
        },
        [this](const std::string& text) { setJinja(QString::fromStdString(text)); },
        [this](const app::Failure& failure) {
            problem_ = QString::fromStdString(failure.message);
            emit changed();
        });
}

}  // namespace dray::ui
