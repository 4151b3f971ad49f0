#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "inference/core/control.h"
#include "inference/memory/plan.h"
#include "inference/runtime/disk_use.h"
#include "inference/runtime/expert_use.h"
#include "inference/runtime/inspect.h"

namespace dray {

class Encoder;
class Executor;
class Sight;
class TextModel;
struct Hardware;

struct LoadSettings {
    PlanSettings plan;
    std::vector<std::pair<std::string, std::string>> overrides;  // metadata keys and their new values
    std::optional<std::string> chatTemplate;                     // Jinja source, in place of the model's
    std::filesystem::path measurements;                          // the store that surveyMachine keeps
    // The projector of a GGUF model. A checkpoint has its own.
    std::filesystem::path projector;
    bool sees = true;  // if not, no encoder is loaded

    bool operator==(const LoadSettings&) const = default;
};

// What loading would do on this machine now. Reads headers only.
Plan planModel(const std::filesystem::path& path, const LoadSettings& settings);

// Weights in memory, with the tokenizer and template that go with them. Sequences hold all that changes.
class Model {
public:
    // Checks the headers, the template and the plan before it reads a weight. If a device refuses memory, it plans
    // again with less, and the plan's notes say so. Throws Error.
    static std::shared_ptr<const Model> load(const std::filesystem::path& path, const LoadSettings& settings,
                                             const Control& control = {});
    // The same, on hardware that the caller describes once the headers have proved sound.
    static std::shared_ptr<const Model> loadOn(const std::function<Hardware()>& findHardware,
                                               const std::filesystem::path& path, const LoadSettings& settings,
                                               const Control& control = {});
    ~Model();

    const ModelSummary& summary() const { return summary_; }
    const Plan& plan() const { return plan_; }
    const TextModel& text() const { return *text_; }
    // Null if the model cannot see. An encoder that is faulty or does not fit never keeps a model from loading.
    const Encoder* encoder() const { return encoder_.get(); }
    // Why it cannot, as a sentence for the user.
    const std::string& blindness() const { return blindness_; }
    int vocabularySize() const;
    ExpertUse expertUse() const;  // since it was loaded
    DiskUse diskUse() const;      // likewise
    double loadSeconds() const { return loadSeconds_; }

private:
    friend class Sequence;
    Model();
    void loadEncoder(const Sight& sight, const Hardware& hardware, const Control& control);

    ModelSummary summary_;
    Plan plan_;
    std::unique_ptr<TextModel> text_;
    std::unique_ptr<Executor> executor_;
    std::unique_ptr<Encoder> encoder_;
    std::string blindness_;
    std::string identity_;  // changes with its files, and with whatever else makes it compute other caches
    double loadSeconds_ = 0;
};

}  // namespace dray
