#include "app/cli/loading.h"

#include <chrono>

#include "app/cli/interrupt.h"
#include "app/cli/terminal.h"
#include "app/documents/template_file.h"
#include "app/library/hub_access.h"
#include "app/library/projectors.h"
#include "app/reports/describe.h"
#include "app/settings/folders.h"
#include "app/settings/load_mark.h"
#include "downloader/text.h"
#include "inference/core/units.h"
#include "inference/runtime/survey.h"
#include "inference/vision/sight.h"

namespace dray::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kLogPeriod{10};
constexpr size_t kBarCells = 20;

// In ASCII, since the status line is cut to the terminal's width by bytes.
std::string drawBar(const hub::Progress& progress) {
    const size_t filled = progress.done * kBarCells / progress.total;
    return fmt::format("[{:<{}}] ", std::string(filled, '#'), kBarCells);
}

std::string describeDownload(const hub::Progress& progress) {
    if (progress.total == 0) return progress.delay.empty() ? "Asking the Hub..." : progress.delay;
    const std::string percent = fmt::format("{:3}%", progress.done * 100 / progress.total);
    if (!progress.delay.empty()) return fmt::format("{}  {}", percent, progress.delay);
    std::string amount = fmt::format("{}{}  {} of {}", showsStatus() ? drawBar(progress) : "", percent,
                                     describeBytes(progress.done), describeBytes(progress.total));
    if (!progress.secondsLeft) return amount;
    const uint64_t left = *progress.secondsLeft;
    return fmt::format("{}  {}/s  {}:{:02}:{:02} left", amount,
                       describeBytes(static_cast<uint64_t>(progress.bytesPerSecond)), left / 3600, left / 60 % 60,
                       left % 60);
}

const char* nameOf(Progress::Phase phase) {
    if (phase == Progress::Phase::Checking) return "Checking and timing the devices";
    if (phase == Progress::Phase::Encoding) return "Looking";
    return phase == Progress::Phase::Loading ? "Loading" : "Reading";
}

}  // namespace

app::Settings savedSettings() {
    try {
        return app::loadSettings(app::settingsFile());
    } catch (const Error& error) {
        printMessage(std::string("Note: ") + error.what());
        return {};
    }
}

std::filesystem::path fetchModel(const std::string& name, Fetch fetch) {
    bool announced = false;
    auto lastLogged = Clock::now();
    const auto show = [&](const hub::Progress& progress) {
        if (!announced && progress.done < progress.total) {
            announced = true;
            const std::string held =
                progress.done == 0 ? "" : fmt::format(", of which {} is here", describeBytes(progress.done));
            printMessage(fmt::format("Downloading {}: {}{}.", name, describeBytes(progress.total), held));
        }
        showStatus(describeDownload(progress));
        if (!showsStatus() && Clock::now() - lastLogged >= kLogPeriod) {
            lastLogged = Clock::now();
            printMessage(describeDownload(progress));
        }
    };
    const Interruptible work;
    return fetch(name, {work.token(), show});
}

std::filesystem::path locateModel(const Arguments& arguments, Fetch fetch) {
    std::filesystem::path path = fetchModel(arguments.model, fetch);
    if (arguments.verbose) printMessage(app::describeRow("path", path.string()));
    return path;
}

std::optional<std::string> readTemplateFile(const Arguments& arguments) {
    const std::filesystem::path file = arguments.templateFile;
    if (file.empty()) return std::nullopt;
    std::string text = app::readTemplateFile(file);
    if (hub::trimmed(text).empty()) printMessage(fmt::format("Note: {} is empty.", file.string()));
    return text;
}

LoadSettings loadSettingsFor(const Arguments& arguments) {
    LoadSettings settings = arguments.load;
    settings.chatTemplate = readTemplateFile(arguments);
    settings.measurements = app::measurementsFile();
    return settings;
}

void chooseProjector(LoadSettings& settings, const std::filesystem::path& model) {
    if (!settings.projector.empty()) {
        Sight::open(settings.projector);
    } else if (settings.sees) {
        settings.projector = app::projectorFor(model, app::settingsOrDefaults());
    }
}

std::shared_ptr<const Model> loadModel(const Arguments& arguments, std::optional<int> neededContext) {
    const std::optional<int> chosen = arguments.load.plan.context;
    if (chosen && neededContext > chosen) {
        fail(Fault::ContextFull, "This needs a context of {} tokens, and --context is {}. Raise it, or leave it out.",
             *neededContext, *chosen);
    }
    LoadSettings settings = loadSettingsFor(arguments);
    if (!chosen) settings.plan.context = neededContext;
    // One reply to text alone need not wait for an encoder.
    if (arguments.run.prompt && arguments.pictures.files.empty() && settings.projector.empty()) settings.sees = false;
    const std::filesystem::path path = locateModel(arguments, app::resolveRunnableModel);
    chooseProjector(settings, path);

    const Interruptible work;
    const Control control{work.token(), showProgress};
    const app::LoadMark mark(arguments.model);
    if (arguments.verbose) {
        printMessage(app::describeMachine(surveyMachine(settings.measurements, settings.plan.devices, control)));
    }
    std::shared_ptr<const Model> model = Model::load(path, settings, control);
    clearStatus();
    if (!arguments.load.projector.empty() && model->encoder() == nullptr)
        throw Error(Fault::BadRequest, model->blindness());
    arguments.verbose ? printMessage(app::describeLoaded(*model)) : printNotes(model->plan());
    return model;
}

void printNotes(const Plan& plan) {
    for (const std::string& note : plan.notes) printMessage("Note: " + note);
}

void showProgress(const Progress& progress) {
    if (progress.done >= progress.total) return clearStatus();
    showStatus(fmt::format("{} {}%", nameOf(progress.phase), progress.done * 100 / progress.total));
}

}  // namespace dray::cli
