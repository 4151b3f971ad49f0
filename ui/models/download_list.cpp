#include "ui/models/download_list.h"

#include "app/chat/queued_download.h"
#include "app/library/catalogue.h"
#include "app/library/hub_access.h"
#include "app/settings/folders.h"
#include "downloader/disk.h"
#include "inference/platform/machine.h"
#include "ui/models/wording.h"

namespace dray::ui {
namespace {

namespace fs = std::filesystem;
using State = hub::Job::State;

bool isActive(const hub::Job& job) { return job.state == State::Waiting || job.state == State::Running; }

// Moving to another drive starts afresh, so it is for a download that has hardly begun.
bool needsRoom(const hub::Job& job) {
    const bool byDisk = job.failure == hub::Failure::DiskFull || job.failure == hub::Failure::Disk;
    return byDisk && job.progress.done <= job.progress.total / 100;
}

}  // namespace

DownloadList::DownloadList(Preferences& preferences)
    : preferences_(preferences),
      queue_(app::stateFile("downloads.json"), app::hubEnvironment, app::weightBudget(probeMachine().totalRam),
             [this] { QMetaObject::invokeMethod(&mailbox_, [this] { refresh(); }); }) {
    queue_.limitSpeed(preferences.settings().downloadBytesPerSecond);
    measureRoom();
}

fs::path DownloadList::resolve(const std::string& name, const hub::Control& control) {
    return app::resolveThrough(queue_, name, control, [this](const std::string& job) {
        QMetaObject::invokeMethod(&mailbox_, [this, job] { awaited_ = QString::fromStdString(job); });
    });
}

void DownloadList::add(const QString& name) {
    // Its folder comes from the saved settings.
    preferences_.afterSaving(this, [this, name] {
        worker_.run([this, name] { app::enqueue(queue_, name.toStdString()); },
                    std::bind_front(&DownloadList::showProblem, this));
    });
}

void DownloadList::pause(const QString& name) {
    if (name == awaited_) emit awaitedWithdrawn();
    queue_.pause(name.toStdString());
    refresh();
}

void DownloadList::cancel(const QString& name) {
    if (name == awaited_) emit awaitedWithdrawn();
    queue_.cancel(name.toStdString());
    refresh();
}

void DownloadList::retryWithToken() {
    for (const hub::Job& job : jobs_) {
        if (job.failure == hub::Failure::NeedsToken || job.failure == hub::Failure::NeedsConsent)
            queue_.resume(job.name);
    }
    refresh();
}

void DownloadList::forget(const fs::path& model) {
    for (const hub::Job& job : jobs_) {
        if (job.state == State::Done && job.path == model) queue_.cancel(job.name);
    }
    refresh();
}

void DownloadList::chooseFolder(const QUrl& folder) {
    const fs::path chosen = folder.toLocalFile().toStdString();
    preferences_.change([&](app::Settings& settings) { settings.chooseDownloadFolder(chosen); });
    for (const hub::Job& job : jobs_) {
        if (!needsRoom(job)) continue;
        queue_.cancel(job.name);
        add(QString::fromStdString(job.name));
    }
    measureRoom();
    refresh();
}

void DownloadList::measureRoom() {
    worker_.run(
        [this, chosen = preferences_.settings().downloadFolder] {
            const fs::path path = chosen.empty() ? hub::readEnvironment().cache : chosen;
            worker_.deliver([this, path, bytes = hub::freeSpace(path)] {
                shownFolder_ = QString::fromStdString(path.string());
                freeBytes_ = bytes;
                emit placeChanged();
            });
        },
        std::bind_front(&DownloadList::showProblem, this));
}

QString DownloadList::room() const {
    QStringList facts;
    if (freeBytes_) facts << tr("%1 free").arg(Wording::bytes(*freeBytes_));
    facts << (ownFolder() ? tr("Earlier downloads stay where they are") : tr("Shared with Hugging Face's own tools"));
    return facts.join(" · ");
}

int DownloadList::speedLimit() const {
    return static_cast<int>((preferences_.settings().downloadBytesPerSecond + kMiB - 1) / kMiB);
}

void DownloadList::setSpeedLimit(int mebibytes) {
    preferences_.change([&](app::Settings& settings) { settings.downloadBytesPerSecond = mebibytes * kMiB; });
    queue_.limitSpeed(mebibytes * kMiB);
    emit placeChanged();
}

std::optional<DownloadEntry> DownloadList::find(const std::string& name) const {
    const auto job = std::ranges::find(jobs_, name, &hub::Job::name);
    return job == jobs_.end() ? std::nullopt : std::optional(entryOf(*job));
}

QString DownloadList::summary() const {
    hub::Progress all;
    for (const hub::Job& job : jobs_) {
        if (!isActive(job)) continue;
        all.done += job.progress.done;
        all.total += job.progress.total;
        if (job.state == State::Running && job.progress.secondsLeft) all.bytesPerSecond = job.progress.bytesPerSecond;
    }
    if (all.total > 0) {
        QString percent = tr("%1%").arg(all.done * 100 / all.total);
        if (all.bytesPerSecond < 1) return percent;
        return percent + " · " + Wording::duration(static_cast<double>(all.total - all.done) / all.bytesPerSecond);
    }
    if (std::ranges::any_of(jobs_, isActive)) return tr("Starting");
    if (std::ranges::count(jobs_, State::Failed, &hub::Job::state) > 0) return tr("Failed");
    return std::ranges::count(jobs_, State::Paused, &hub::Job::state) > 0 ? tr("Paused") : QString();
}

DownloadEntry DownloadList::entryOf(const hub::Job& job) {
    const Wait wait = Wording::waitForDownload(job.progress);
    const QString name = QString::fromStdString(job.name);
    const QUrl link(QString::fromStdString(job.link));
    DownloadEntry entry{.name = name,
                        .title = name.section('/', 1),
                        .fraction = wait.fraction,
                        .active = isActive(job),
                        .done = job.state == State::Done,
                        .problem = isActive(job) ? QString() : QString::fromStdString(job.message),
                        .link = link.scheme() == "https" || link.scheme() == "http" ? link.toString() : QString(),
                        .needsToken = job.failure == hub::Failure::NeedsToken,
                        .needsRoom = needsRoom(job)};
    if (name.contains("://")) entry.title = QUrl(name).path().section('/', 2);
    const QString amount =
        job.progress.total > 0 ? " · " + Wording::bytesOf(job.progress.done, job.progress.total) : "";
    switch (job.state) {
        case State::Running:
            entry.detail = wait.detail;
            entry.timeLeft = wait.timeLeft;
            break;
        case State::Waiting: entry.detail = tr("Waiting its turn") + amount; break;
        case State::Paused: entry.detail = tr("Paused") + amount; break;
        case State::Failed: entry.detail = tr("Failed") + amount; break;
        case State::Done: entry.detail = tr("Downloaded") + " · " + Wording::bytes(job.progress.total); break;
    }
    if (!entry.done && job.progress.done > 0) {
        entry.loss =
            tr("The unfinished files of “%1” will be deleted. To keep them, pause it instead.").arg(entry.title);
    }
    return entry;
}

void DownloadList::refresh() {
    const std::vector<hub::Job> before = std::exchange(jobs_, queue_.jobs());
    QVariantList rows;
    for (const hub::Job& job : jobs_) rows.append(QVariant::fromValue(entryOf(job)));
    entries_.assign(rows);
    emit changed();
    if (std::ranges::equal(before, jobs_, {}, &hub::Job::state, &hub::Job::state)) return;
    measureRoom();
    emit filesChanged();
    const auto isNewlyDone = [&](const hub::Job& job) {
        const auto earlier = std::ranges::find(before, job.name, &hub::Job::name);
        return job.state == State::Done && (earlier == before.end() || earlier->state != State::Done);
    };
    if (std::ranges::any_of(jobs_, isNewlyDone)) emit finished();
}

}  // namespace dray::ui
