#include <QCoreApplication>
#include <QDeadlineTimer>
#include <mutex>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/cli/verbose_engine.h"
#include "app/library/local_models.h"
#include "app/server/server.h"

namespace dray::cli {
namespace {

// The library's models, looked at again now and then.
class Library {
public:
    std::vector<server::ServedModel> models() {
        const std::scoped_lock lock(mutex_);
        if (!fresh_.hasExpired()) return models_;
        models_.clear();
        for (const app::LocalModel& model : app::listLocalModels(savedSettings())) {
            if (model.summary.unsupported.empty()) models_.push_back({model.name, model.path.string()});
        }
        fresh_.setRemainingTime(std::chrono::seconds(5));
        return models_;
    }

private:
    std::mutex mutex_;
    QDeadlineTimer fresh_;
    std::vector<server::ServedModel> models_;
};

server::ServerSettings serverSettingsFor(const Arguments& arguments) {
    const auto& serve = arguments.serve;
    const GenerationSettings& generation = arguments.run.generation;
    server::ServerSettings settings{
        .access = {serve.key.value_or(qgetenv("DRAY_API_KEY").toStdString()), serve.hosts, serve.origins},
        .defaults = {generation.sampling, generation.maxTokens, arguments.run.reasoning}};
    settings.host = serve.host.value_or(settings.host);
    settings.port = serve.port.value_or(settings.port);
    return settings;
}

// A template, a projector and overrides belong to MODEL, if there is one.
app::ModelSlot::Tuner tunerFor(const Arguments& arguments, const std::optional<server::ServedModel>& usual) {
    return [given = loadSettingsFor(arguments), usual](const std::filesystem::path& path, const app::ModelSettings&,
                                                       const Control&) {
        LoadSettings settings = given;
        if (usual && path != usual->name)
            settings = {.plan = given.plan, .measurements = given.measurements, .sees = given.sees};
        chooseProjector(settings, path);
        return settings;
    };
}

}  // namespace

void serveCommand(const Arguments& arguments) {
    int count = 0;
    QCoreApplication loop(count, nullptr);
    std::optional<server::ServedModel> usual;
    if (!arguments.model.empty()) {
        usual = {arguments.serve.alias.value_or(arguments.model),
                 locateModel(arguments, app::resolveRunnableModel).string()};
    }
    app::ModelSlot slot(
        arguments.verbose ? std::make_unique<VerboseEngine>() : std::make_unique<app::LocalEngine>(),
        [](const std::string& path, const hub::Control&) { return path; }, tunerFor(arguments, usual));
    Library library;
    const server::Server server(serverSettingsFor(arguments), {[&] { return usual; }, [&] { return library.models(); }},
                                slot);
    const auto announce = [&] {
        arguments.json ? printJson({{"url", server.url()}})
                       : printMessage(fmt::format("Serving at {}. Ctrl+C ends it.", server.url()));
    };

    bool starting = usual.has_value();
    QObject::connect(&slot, &app::ModelSlot::progressed, [&] { showProgress(slot.loading()); });
    QObject::connect(&slot, &app::ModelSlot::stateChanged, [&] {
        if (slot.state() == app::ModelSlot::State::Failed) {
            starting ? QCoreApplication::exit(1) : printMessage("Note: " + slot.failure().message);
        } else if (slot.state() == app::ModelSlot::State::Ready) {
            clearStatus();
            printNotes(slot.model().plan);
            printMessage(fmt::format("Loaded {}, with a context of {} tokens.", slot.model().summary.name,
                                     slot.model().plan.context));
            if (std::exchange(starting, false)) announce();
        }
    });
    if (usual) {
        slot.choose(usual->name);
        slot.load(app::ModelSlot::Asked::ByUser);
    } else {
        announce();
    }

    const Interruptible work;
    const std::stop_callback onInterrupt(work.token(),
                                         [&] { QMetaObject::invokeMethod(&loop, "quit", Qt::QueuedConnection); });
    if (QCoreApplication::exec() != 0) throw Error(Fault::BadRequest, slot.failure().message);
}

}  // namespace dray::cli
