#include "ui/scripts/script.h"

#include <QFile>
#include <QStandardPaths>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "app/settings/quiet_qt.h"

namespace dray::ui {

Script::Script(QString library, QStringList sources) : library_(std::move(library)), sources_(std::move(sources)) {
    app::quietenQt();
}

Script::~Script() {
    closing_.request_stop();
    worker_.run([this] { engine_.reset(); }, [](const app::Failure&) {});
}

QJSEngine& Script::engine() {
    if (engine_ == nullptr) {
        engine_ = std::make_unique<QJSEngine>();
        engine_->globalObject().setProperty("memory", engine_->newObject());
        for (const QString& source : std::as_const(sources_)) evaluate(":/scripts/" + source);
    }
    return *engine_;
}

QJSValue Script::memory() { return engine().globalObject().property("memory"); }

bool Script::evaluate(const QString& path) {
    QFile file(path);
    return !path.isEmpty() && file.open(QIODevice::ReadOnly) &&
           !engine_->evaluate(QString::fromUtf8(file.readAll()), path).isError();
}

QJSValue Script::run(const QJSValueList& arguments) {
    while (!closing_.stop_requested()) {
        QJSValue result = runWithinLimit(arguments);
        if (engine_->isInterrupted()) {
            result = QJSValue();
            engine_.reset();  // which frees whatever it had piled up
        }
        if (!result.isString()) return result.isError() ? QJSValue() : result;
        const QString file = "javascript/" + library_ + result.toString();
        if (!evaluate(QStandardPaths::locate(QStandardPaths::GenericDataLocation, file))) closing_.request_stop();
    }
    return {};
}

QJSValue Script::runWithinLimit(const QJSValueList& arguments) {
    static constexpr std::chrono::seconds kLimit(2);
    const QJSValue function = engine().globalObject().property("run");
    const auto interrupt = [this] { engine_->setInterrupted(true); };
    const std::stop_callback onClosing(closing_.get_token(), interrupt);
    const std::jthread watchdog([&](const std::stop_token& done) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, done, kLimit, [] { return false; });
        if (!done.stop_requested()) interrupt();
    });
    return function.call(arguments);
}

}  // namespace dray::ui
