#pragma once

#include "app/chat/local_engine.h"
#include "app/cli/terminal.h"
#include "app/reports/describe.h"
#include "inference/runtime/survey.h"

namespace dray::cli {

// The window's engine under --verbose. It logs what `dray run --verbose` does.
class VerboseEngine : public app::LocalEngine {
public:
    app::LoadedModel load(const std::string& model, const LoadSettings& settings, const Control& control) override {
        printMessage(app::describeMachine(surveyMachine({}, settings.plan.devices)) + app::describeRow("path", model));
        app::LoadedModel loaded = LocalEngine::load(model, settings, control);
        printMessage(app::describeLoaded(sequence().model()));
        return loaded;
    }

    Generation reply(const app::ChatRequest& request, const ReplySink& sink, const Control& control) override {
        Generation generation = LocalEngine::reply(request, sink, control);
        printMessage(app::describeGeneration(generation));
        return generation;
    }
};

}  // namespace dray::cli
