#pragma once

#include <QUrl>

#include "downloader/queue.h"
#include "ui/models/preferences.h"
#include "ui/models/row_list.h"

namespace dray::ui {

struct DownloadEntry {
    Q_GADGET
    QML_VALUE_TYPE(downloadEntry)
    Q_PROPERTY(QString name MEMBER name)
    Q_PROPERTY(QString title MEMBER title)
    Q_PROPERTY(QString detail MEMBER detail)
    Q_PROPERTY(QString timeLeft MEMBER timeLeft)
    Q_PROPERTY(double fraction MEMBER fraction)
    Q_PROPERTY(bool active MEMBER active)
    Q_PROPERTY(bool done MEMBER done)
    Q_PROPERTY(QString loss MEMBER loss)
    Q_PROPERTY(QString problem MEMBER problem)
    Q_PROPERTY(QString link MEMBER link)
    Q_PROPERTY(bool needsToken MEMBER needsToken)
    Q_PROPERTY(bool needsRoom MEMBER needsRoom)

public:
    QString name;
    QString title;
    QString detail;
    QString timeLeft;
    double fraction = 0;
    bool active = false;  // running, or waiting its turn
    bool done = false;
    QString loss;  // what cancelling throws away; empty if nothing
    QString problem;
    QString link;
    bool needsToken = false;
    bool needsRoom = false;  // and can start afresh on another drive

    bool operator==(const DownloadEntry&) const = default;
};

// The one queue that all the window's downloads go through.
class DownloadList : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(dray::ui::RowList* entries READ entries CONSTANT)  // of DownloadEntry
    Q_PROPERTY(QString summary READ summary NOTIFY changed)
    Q_PROPERTY(QString problem READ problem NOTIFY changed)                             // with keeping the queue
    Q_PROPERTY(int speedLimit READ speedLimit WRITE setSpeedLimit NOTIFY placeChanged)  // in MiB/s; 0 is none
    Q_PROPERTY(QString folder READ folder NOTIFY placeChanged)
    Q_PROPERTY(bool ownFolder READ ownFolder NOTIFY placeChanged)
    Q_PROPERTY(QString room READ room NOTIFY placeChanged)

public:
    explicit DownloadList(Preferences& preferences);

    // A ModelSlot::Resolver: it blocks, on any thread.
    std::filesystem::path resolve(const std::string& name, const hub::Control& control);

    // Starts a download, or takes it up again.
    Q_INVOKABLE void add(const QString& name);
    Q_INVOKABLE void pause(const QString& name);
    Q_INVOKABLE void cancel(const QString& name);
    void pauseAwaited() { pause(awaited_); }
    void retryWithToken();
    // Clears the finished download that brought this file.
    void forget(const std::filesystem::path& model);
    // An empty one is the standard cache.
    Q_INVOKABLE void chooseFolder(const QUrl& folder);
    Q_INVOKABLE void measureRoom();

    std::optional<DownloadEntry> find(const std::string& name) const;
    std::optional<uint64_t> freeBytes() const { return freeBytes_; }

    RowList* entries() { return &entries_; }
    QString summary() const;
    QString problem() const { return QString::fromStdString(queue_.problem()); }
    int speedLimit() const;
    void setSpeedLimit(int mebibytes);
    QString folder() const { return shownFolder_; }
    bool ownFolder() const { return !preferences_.settings().downloadFolder.empty(); }
    QString room() const;

signals:
    void changed();
    void placeChanged();
    void awaitedWithdrawn();  // paused or cancelled by the user
    void filesChanged();      // a download began, ended or was put aside
    void finished();
    void folderDialogRequested();

private:
    static DownloadEntry entryOf(const hub::Job& job);
    void showProblem(const app::Failure& failure) { preferences_.showProblem(failure.message); }
    void refresh();

    Preferences& preferences_;
    std::vector<hub::Job> jobs_;
    QString awaited_;  // the job that `resolve` last waited for
    RowList entries_;
    QString shownFolder_;
    std::optional<uint64_t> freeBytes_;
    // The queue's thread posts to `mailbox_`, and the worker's jobs use the queue, so they end in this order.
    QObject mailbox_;
    hub::Queue queue_;
    app::Worker worker_;
};

}  // namespace dray::ui
