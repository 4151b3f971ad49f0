// Takes the manual's screenshots: `cmake --build build --target screenshots`. It needs SmolLM2-135M-Instruct in the
// Hugging Face cache, where the tests put it.

#include <QApplication>
#include <cstdio>

#include "inference/core/error.h"
#include "tests/support/fake_hub.h"
#include "tests/support/real_model.h"
#include "tests/ui/visit.h"

namespace {

using namespace dray;
using namespace dray::test;

constexpr const char* kShowcase = R"(## The normal distribution

Its density, with mean $\mu$ and variance $\sigma^2$, is

$$f(x) = \frac{1}{\sigma\sqrt{2\pi}} \, e^{-\frac{(x-\mu)^2}{2\sigma^2}}$$

| within | share of the values |
|---|---|
| $\mu \pm \sigma$ | 68.3% |
| $\mu \pm 2\sigma$ | **95.4%** |

```python
from math import erf, sqrt

def share(k: float) -> float:
    return erf(k / sqrt(2))  # within k deviations
```)";

void require(bool done, const char* step) {
    if (!done) fail(Fault::Io, "The screenshots stopped at {}.", step);
}

void shoot(User& user, const QString& name) {
    QTest::mouseMove(&user.window(), {600, 20});
    QTest::qWait(2000);  // for colours, formulas and fades
    require(user.window().grabWindow().save(DRAY_SOURCE_DIR "/docs/pictures/" + name + ".png"), "saving");
}

void shootRealChat(const std::filesystem::path& model) {
    const Folder home;
    useLoneHome(home.path());
    qputenv("HF_HUB_CACHE", model.parent_path().parent_path().parent_path().c_str());
    app::saveSettings(app::settingsFile(), {.theme = app::Theme::Light, .lastModel = app::trialModel().name});
    User user(std::make_unique<app::LocalEngine>());
    for (const char* question : {"Why is the sky blue?", "What is the capital of France?",
                                 "Write a Python function that tells whether a number is prime."}) {
        user.presses(Qt::Key_N, kControl);
        user.session().store().setSettings({}, {.sampling = {.temperature = 0.0F}, .maxTokens = 260});
        user.sends(question);
        require(user.sees("Regenerate"), question);
    }
    shoot(user, "chat");
    require(user.clicks("Model settings") && user.sees("~Memory: "), "the model's settings");
    shoot(user, "settings");
}

void shootScriptedChat() {
    Visit user([](Script& script) { script.thinkingChoices = {Thinking::Off, Thinking::On}; });
    user.script.say({kShowcase}, {"They want the formula."});
    user->sends("Explain the normal distribution.");
    require(user->sees("Regenerate") && user->clicks("Dark theme") && user->clicks("Chat settings") &&
                user->clicks("System prompt"),
            "the reply");
    user->types("Be brief, and show the mathematics.");
    shoot(*user, "replies");
}

// The Hub is a stand-in with made-up models, so that the picture does not depend on the day.
void shootLibrary() {
    const Folder home;
    useLoneHome(home.path());
    qunsetenv("HF_HUB_OFFLINE");
    FakeHub hub;
    hub.use(home / "hub");
    hub.publish("example/Tiny-GGUF", {{"Tiny-F16.gguf", tinyLlama(Format::F16).bytes()},
                                      {"Tiny-Q8_0.gguf", tinyLlama(Format::Q8_0).bytes()},
                                      {"Tiny-Q4_0.gguf", tinyLlama(Format::Q4_0).bytes()},
                                      {"README.md", "# Tiny\n\nA made-up model, in three sizes."}});
    User user(std::make_unique<app::LocalEngine>());
    require(user.clicks("Light theme") && user.clicks("Library"), "the library");
    user.sends("example/Tiny-GGUF");
    require(user.sees("~Best here"), "a model's page");
    shoot(user, "library");
}

}  // namespace

int main(int count, char** words) try {
    const QApplication application(count, words);
    const auto model = realModelPath();
    if (!model) fail(Fault::Io, "Run ./dray pull {} first.", app::trialModel().name);
    shootRealChat(*model);
    shootScriptedChat();
    shootLibrary();
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
