#pragma once

#include <QtQml/qqmlregistration.h>

#include <QDBusMessage>
#include <QObject>
#include <atomic>

#include "app/chat/worker.h"
#include "app/settings/settings.h"

namespace dray::ui {

// The settings, saved off the window's thread, and the desktop's choice of light or dark.
class Preferences : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(Scheme scheme READ scheme WRITE setScheme NOTIFY changed)
    Q_PROPERTY(bool dark READ dark NOTIFY changed)
    Q_PROPERTY(bool sidebarOpen READ sidebarOpen WRITE setSidebarOpen NOTIFY changed)
    Q_PROPERTY(int idleMinutes READ idleMinutes WRITE setIdleMinutes NOTIFY changed)
    Q_PROPERTY(int savedStatesGib READ savedStatesGib WRITE setSavedStatesGib NOTIFY changed)
    Q_PROPERTY(int pictureDetail READ pictureDetail WRITE setPictureDetail NOTIFY changed)  // a Detail
    Q_PROPERTY(QString problem MEMBER problem_ NOTIFY changed)

public:
    enum Scheme { System, Light, Dark };  // as app::Theme
    Q_ENUM(Scheme)

    // Reads the file at once: the first frame needs its theme and size.
    explicit Preferences(std::filesystem::path file);

    const app::Settings& settings() const { return settings_; }
    void change(const std::function<void(app::Settings&)>& edit);
    // Calls back once the changes so far are in the file, unless `context` has gone by then.
    void afterSaving(QObject* context, const std::function<void()>& then);
    void showProblem(const std::string& problem);

    Scheme scheme() const { return static_cast<Scheme>(settings_.theme); }
    void setScheme(Scheme scheme);
    bool dark() const { return scheme() == System ? systemIsDark_ : scheme() == Dark; }
    bool sidebarOpen() const { return settings_.sidebarOpen; }
    void setSidebarOpen(bool open);
    int idleMinutes() const { return settings_.idleMinutes; }
    void setIdleMinutes(int minutes);
    int savedStatesGib() const { return settings_.savedStatesGib; }
    void setSavedStatesGib(int size);
    int pictureDetail() const { return static_cast<int>(settings_.pictureDetail); }
    void setPictureDetail(int detail);

signals:
    void changed();

private slots:
    void onPortalMessage(const QDBusMessage& message);

private:
    void watchPortal();

    std::filesystem::path file_;
    app::Settings settings_;
    bool systemIsDark_;
    QString problem_;
    std::atomic<int> unsaved_ = 0;  // changes that the worker has yet to see
    app::Worker worker_;
};

}  // namespace dray::ui
