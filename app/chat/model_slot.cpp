#include "app/chat/model_slot.h"

#include "app/settings/load_mark.h"
#include "app/settings/remote_name.h"

namespace dray::app {
namespace {

// A load that the user's own settings may have spoilt is mended there.
Failure failureOfLoad(const Error& error, const ModelSettings& settings) {
    const bool bySettings =
        !settings.empty() && (error.fault() == Fault::BadRequest || error.fault() == Fault::OutOfMemory);
    return bySettings ? Failure{error.what(), Remedy::ChangeSettings} : failureOf(error);
}

}  // namespace

ModelSlot::ModelSlot(std::unique_ptr<ChatEngine> engine, Resolver resolve, Tuner tune)
    : engine_(std::move(engine)), resolve_(std::move(resolve)), tune_(std::move(tune)) {}

ModelSlot::~ModelSlot() { attempt_.request_stop(); }

void ModelSlot::setSettings(const ModelSettings& settings) {
    if (settings == settings_) return;
    if (settings.devices != settings_.devices) avoidsGpus_ = false;
    settings_ = settings;
    emit settingsChanged();
}

void ModelSlot::setAvoidsGpus(bool avoids) {
    if (std::exchange(avoidsGpus_, avoids) != avoids) emit settingsChanged();
}

void ModelSlot::markOutdated() {
    if (!std::exchange(stale_, true)) emit settingsChanged();
}

ModelSettings ModelSlot::settingsForLoading() const {
    return avoidsGpus_ ? ModelSettings{std::vector{ChosenDevice{kCpuDevice}}, settings_.values} : settings_;
}

void ModelSlot::choose(const std::string& name) {
    if (name == name_) return;
    abandonAttempt();
    name_ = name;
    avoidsGpus_ = false;
    enter(State::Unloaded);
}

void ModelSlot::checkLastLoad() {
    if (name_.empty() || state_ != State::Unloaded) return;
    attempt_ = {};
    const std::stop_token attempt = attempt_.get_token();
    downloadThread_.run([this, attempt, name = name_] { refusedAfterCrash(name, attempt); }, failureHandler(attempt));
}

// On the download thread.
bool ModelSlot::refusedAfterCrash(const std::string& name, const std::stop_token& attempt) {
    if (!LoadMark::leftBehind(name)) return false;
    downloadThread_.deliver([fail = failureHandler(attempt)] {
        fail(
            {"Dray ended while it was loading this model, so it has not loaded it again. Memory may have run out, or a "
             "driver failed. Lower the model's settings, or choose another.",
             Remedy::LoadAnyway});
    });
    return true;
}

void ModelSlot::load(Asked asked) {
    if (outdated()) unload();
    if (name_.empty() || (state_ != State::Unloaded && state_ != State::Failed)) return;
    std::exchange(attempt_, {}).request_stop();
    download_ = {};
    loading_ = {};
    fetch(asked, attempt_.get_token());
    enter(State::Loading);
}

void ModelSlot::unload() {
    abandonAttempt();
    enter(State::Unloaded);
}

void ModelSlot::abandonAttempt() {
    attempt_.request_stop();
    ++freeing_;
    const auto done = [this] {
        if (--freeing_ == 0) emit freed();
    };
    engineThread_.run(
        [this, done] {
            engine_->unload();
            engineThread_.deliver(done);
        },
        [done](const Failure&) { done(); });
}

void ModelSlot::fetch(Asked asked, const std::stop_token& attempt) {
    const auto report = [this, attempt](const hub::Progress& progress) {
        downloadThread_.deliverUnless(attempt, [this, progress] {
            download_ = progress;
            if (state_ != State::Downloading) enter(State::Downloading);
            emit progressed();
        });
    };
    downloadThread_.run(
        [this, asked, attempt, report, name = name_] {
            if (attempt.stop_requested() || (asked == Asked::Implicitly && refusedAfterCrash(name, attempt))) return;
            const std::filesystem::path path =
                RemoteName::of(name) ? std::filesystem::path(name) : resolve_(name, {attempt, report});
            downloadThread_.deliverUnless(attempt, [this, path, attempt] { loadFrom(path, attempt); });
        },
        failureHandler(attempt));
}

void ModelSlot::loadFrom(const std::filesystem::path& path, const std::stop_token& attempt) {
    const auto report = [this, attempt](const Progress& progress) {
        engineThread_.deliverUnless(attempt, [this, progress] {
            if (loading_.total == 0 || loading_.phase != progress.phase) loadingClock_.start();
            loading_ = progress;
            emit progressed();
        });
    };
    loadedWith_ = settingsForLoading();
    stale_ = false;
    engineThread_.run(
        [this, attempt, report, path, name = name_, settings = loadedWith_] {
            if (attempt.stop_requested()) return;
            const Control control{attempt, report};
            try {
                const LoadMark mark(name);
                const LoadSettings tuned = RemoteName::of(name) ? LoadSettings() : tune_(path, settings, control);
                const LoadedModel loaded = engine_->load(path.string(), tuned, control);
                engineThread_.deliverUnless(attempt, [this, loaded] {
                    model_ = loaded;
                    enter(State::Ready);
                });
            } catch (const Error& error) {
                engineThread_.deliver(std::bind_front(failureHandler(attempt), failureOfLoad(error, settings)));
            }
        },
        failureHandler(attempt));
    enter(State::Loading);
}

Worker::OnFailure ModelSlot::failureHandler(const std::stop_token& attempt) {
    return [this, attempt](const Failure& failure) {
        if (attempt.stop_requested()) return;
        failure_ = failure;
        enter(State::Failed);
    };
}

void ModelSlot::enter(State state) {
    state_ = state;
    emit stateChanged();
}

}  // namespace dray::app
