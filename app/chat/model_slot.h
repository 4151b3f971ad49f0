#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <memory>
#include <stop_token>

#include "app/chat/chat_engine.h"
#include "app/chat/worker.h"
#include "app/settings/model_settings.h"
#include "downloader/control.h"

namespace dray::app {

// The chosen model, on its way from a name to the engine's memory. It owns the engine and the engine's thread.
class ModelSlot : public QObject {
    Q_OBJECT

public:
    enum class State { Unloaded, Downloading, Loading, Ready, Failed };
    // Finds a model, downloading it if need be: resolveThrough.
    using Resolver = std::function<std::filesystem::path(const std::string& name, const hub::Control&)>;
    // Turns settings into the engine's, on the engine's thread: loadSettingsFor.
    using Tuner = std::function<LoadSettings(const std::filesystem::path&, const ModelSettings&, const Control&)>;

    ModelSlot(std::unique_ptr<ChatEngine> engine, Resolver resolve, Tuner tune);
    ~ModelSlot() override;

    // A Hub name, a path or a RemoteName; empty if none is chosen.
    const std::string& name() const { return name_; }
    State state() const { return state_; }
    const hub::Progress& download() const { return download_; }  // while Downloading
    const Progress& loading() const { return loading_; }         // while Loading
    const LoadedModel& model() const { return model_; }          // when Ready
    const Failure& failure() const { return failure_; }          // when Failed
    // Since the present phase of the loading began.
    double secondsLoading() const {
        return loadingClock_.isValid() ? static_cast<double>(loadingClock_.elapsed()) / 1000 : 0;
    }
    // No model is on its way into memory, or out of it.
    bool settled() const { return state_ != State::Loading && freeing_ == 0; }

    // Those for the next load.
    const ModelSettings& settings() const { return settings_; }
    void setSettings(const ModelSettings& settings);
    // Whether the model is loaded, but not as it now would be.
    bool outdated() const { return state_ == State::Ready && (stale_ || loadedWith_ != settingsForLoading()); }
    // For a change that the settings do not show, such as another projector.
    void markOutdated();
    // After a GPU has failed: loads leave the GPUs alone, until another model or other devices are chosen.
    bool avoidsGpus() const { return avoidsGpus_; }
    void setAvoidsGpus(bool avoids);

    // Takes another model, without loading it yet.
    void choose(const std::string& name);
    // Fails now, and not at its first use, if the chosen model's last load ended the process.
    void checkLastLoad();
    // Downloads and loads the chosen model, unless that is done or under way. One that is outdated is loaded again.
    // One whose last load ended the process fails, unless the user asked for it by name.
    enum class Asked { Implicitly, ByUser };
    void load(Asked asked = Asked::Implicitly);
    // Frees the model, or stops loading it or waiting for its download. It stays chosen.
    void unload();

    // The engine's queue. The engine is for this thread's jobs alone.
    Worker& engineThread() { return engineThread_; }
    ChatEngine& engine() { return *engine_; }

signals:
    void stateChanged();
    void progressed();
    void settingsChanged();
    void freed();

private:
    ModelSettings settingsForLoading() const;
    bool refusedAfterCrash(const std::string& name, const std::stop_token& attempt);
    void fetch(Asked asked, const std::stop_token& attempt);
    void loadFrom(const std::filesystem::path& path, const std::stop_token& attempt);
    Worker::OnFailure failureHandler(const std::stop_token& attempt);
    void abandonAttempt();
    void enter(State state);

    std::string name_;
    State state_ = State::Unloaded;
    hub::Progress download_;
    Progress loading_;
    QElapsedTimer loadingClock_;
    LoadedModel model_;
    Failure failure_;
    std::stop_source attempt_;
    ModelSettings settings_;
    ModelSettings loadedWith_;
    bool avoidsGpus_ = false;
    bool stale_ = false;
    int freeing_ = 0;  // unloads that the engine has yet to do

    std::unique_ptr<ChatEngine> engine_;
    Resolver resolve_;
    Tuner tune_;
    Worker engineThread_;
    Worker downloadThread_;
};

}  // namespace dray::app
