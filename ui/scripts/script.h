#pragma once

#include <QQmlEngine>
#include <memory>
#include <stop_token>
#include <typeinfo>

#include "app/chat/worker.h"

namespace dray::ui {

// Drives one of the system's JavaScript libraries, on a thread and in an engine that start with the first job. The
// engine has no way to files or the network: where `run` returns a name, that file of the library is evaluated for it.
class Script {
public:
    // `library` is a folder in share/javascript. `sources` are ours, and define `run`.
    Script(QString library, QStringList sources);
    ~Script();

    app::Worker& worker() { return worker_; }

    // For the worker's jobs. Calls `run`, and gives undefined if that throws or takes too long, or with no library.
    QJSValue run(const QJSValueList& arguments);
    // An object for the jobs' own use, which lasts as long as the engine. An interruption ends both.
    QJSValue memory();

private:
    QJSEngine& engine();
    bool evaluate(const QString& path);
    QJSValue runWithinLimit(const QJSValueList& arguments);

    QString library_;
    QStringList sources_;
    std::unique_ptr<QJSEngine> engine_;
    std::stop_source closing_;
    app::Worker worker_;
};

// The one T of the window that `object` belongs to.
template <typename T>
T& serviceFor(const QObject* object) {
    QQmlEngine* engine = qmlEngine(object);
    const QString name = typeid(T).name();
    auto* service = engine->findChild<QObject*>(name, Qt::FindDirectChildrenOnly);
    if (service == nullptr) {
        service = new T;
        service->setObjectName(name);
        service->setParent(engine);
    }
    return *static_cast<T*>(service);
}

}  // namespace dray::ui
