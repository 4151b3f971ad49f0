#include "ui/models/wording.h"

#include <QDateTime>
#include <QLocale>
#include <cmath>
#include <numeric>

#include "inference/core/units.h"

namespace dray::ui {
namespace {

using app::ModelSlot;

double fractionOf(double done, double total) { return total > 0 ? done / total : 0; }

// A decimal only while it says something.
QString figure(double value) { return QLocale().toString(value, 'f', value < 9.95 ? 1 : 0); }

}  // namespace

QString Wording::bytes(uint64_t count) { return QString::fromStdString(describeBytes(count)); }

QString Wording::bytesOf(uint64_t part, uint64_t whole) {
    const QString some = bytes(part);
    const QString all = bytes(whole);
    const bool sameUnit = some.section(' ', 1) == all.section(' ', 1);
    return tr("%1 of %2").arg(sameUnit ? some.section(' ', 0, 0) : some, all);
}

QString Wording::tokens(int64_t count) {
    if (count < 1000) return QString::number(count);
    return tr("%1k").arg(count % 1024 == 0 ? QString::number(count / 1024) : figure(static_cast<double>(count) / 1000));
}

QString Wording::count(uint64_t number) {
    if (number < 1000) return QString::number(number);
    auto value = static_cast<double>(number) / 1000;
    const char* suffix = "kMBT";
    for (; value >= 999.5 && suffix[1] != 0; ++suffix) value /= 1000;
    return figure(value) + *suffix;
}

bool Wording::matches(const QString& query, const QString& text) {
    return std::ranges::all_of(query.split(' ', Qt::SkipEmptyParts),
                               [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

QString Wording::duration(double seconds) {
    if (seconds < 90) return tr("%1 s").arg(std::max(1L, std::lround(seconds)));
    if (seconds < 90 * 60) return tr("%1 min").arg(std::lround(seconds / 60));
    return tr("%1 h").arg(figure(seconds / 3600));
}

QString Wording::timeLeft(double seconds) {
    return seconds < 2 ? QString() : tr("about %1 left").arg(duration(seconds));
}

QString Wording::dateGroup(app::Time time, QDate today) {
    const QDate date = QDateTime::fromMSecsSinceEpoch(time).date();
    const qint64 age = date.daysTo(today);
    if (age <= 0) return tr("Today");
    if (age == 1) return tr("Yesterday");
    if (age <= 7) return tr("Last 7 days");
    return age <= 30 ? tr("Last 30 days") : QLocale().toString(date, "MMMM yyyy");
}

QString Wording::ending(app::Status status) {
    switch (status) {
        case app::Status::Streaming: return tr("Being written in another window");
        case app::Status::Stopped: return tr("Stopped");
        case app::Status::Interrupted: return tr("Interrupted");
        case app::Status::MaxTokens: return tr("Reached the length limit");
        case app::Status::ContextFull: return tr("The context is full");
        case app::Status::Failed: return tr("Failed");
        case app::Status::Complete: break;
    }
    return tr("Finished");
}

QString Wording::statistics(const app::Message& reply) {
    const app::Statistics& measured = reply.statistics;
    QStringList facts;
    if (!reply.model.empty()) facts << QString::fromStdString(reply.model);
    if (const int unseen = measured.unseenPictures; unseen > 0) {
        facts << (unseen == 1 ? tr("Did not see the picture") : tr("Did not see the %1 pictures").arg(unseen));
    }
    if (measured.generatedPerSecond > 0) facts << tr("%1 tokens/s").arg(figure(measured.generatedPerSecond));
    if (const size_t count = reply.tokens.size(); count > 0) {
        facts << (count == 1 ? tr("1 token") : tr("%L1 tokens").arg(count));
    }
    if (measured.firstTokenSeconds > 0)
        facts << tr("first in %1 s").arg(figure(std::max(0.1, measured.firstTokenSeconds)));
    if (reply.edited) facts << tr("Edited");
    if (!reply.edited || reply.status != app::Status::Complete) facts << ending(reply.status);
    return facts.join(" · ");
}

QString Wording::diskUse(const DiskUse& use) {
    QStringList facts{tr("Running from disk")};
    if (use.bytesRead > 0) {
        facts << tr("%1 read at %2/s").arg(bytes(use.bytesRead), bytes(static_cast<uint64_t>(use.bytesPerSecond())));
    }
    if (use.hits + use.misses > 0) facts << tr("%1% of experts were in memory").arg(qRound(100 * use.hitRate()));
    return facts.join(" · ");
}

QString Wording::reasoning(const app::Message& reply, bool thinking) {
    const double seconds = reply.statistics.reasoningSeconds;
    if (thinking) return tr("Thinking for %1").arg(duration(seconds));
    // An imported reply has no times.
    return seconds > 0 || reply.statistics.firstTokenSeconds > 0 ? tr("Thought for %1").arg(duration(seconds))
                                                                 : tr("Thoughts");
}

QString Wording::remedy(app::Remedy remedy) {
    switch (remedy) {
        case app::Remedy::ChooseModel: return tr("Choose a model");
        case app::Remedy::Download: return tr("Download the model");
        case app::Remedy::MakeRoom:
        case app::Remedy::MoreContext: return tr("Enlarge the context");
        case app::Remedy::UseCpu: return tr("Continue on the CPU");
        case app::Remedy::ChangeSettings: return tr("Change the settings");
        case app::Remedy::LoadAnyway: return tr("Load it anyway");
        case app::Remedy::LessDetail: return tr("Use less detail");
        default: return tr("Try again");
    }
}

QString Wording::pictureCost(const app::Attachment& picture, const app::Vision* vision) {
    if (vision == nullptr || !vision->sees()) return tr("%1 × %2").arg(picture.size.width).arg(picture.size.height);
    const PictureLayout layout = vision->layout(picture.size, picture.detail);
    return tr("%1 × %2 · %3 tokens").arg(layout.seen.width).arg(layout.seen.height).arg(tokens(layout.rows()));
}

QString Wording::documentSize(const app::Part& document) { return tr("%1 of text").arg(bytes(document.text.size())); }

QString Wording::expectedSpeed(double tokensPerSecond) {
    constexpr double kSlow = 2;
    constexpr double kAnswerTokens = 400;
    if (tokensPerSecond > 0 && tokensPerSecond < kSlow)
        return tr("About %1 an answer").arg(duration(kAnswerTokens / tokensPerSecond));
    // Two digits are as many as an estimate deserves.
    const double unit = tokensPerSecond < 100 ? 1 : std::pow(10, std::floor(std::log10(tokensPerSecond)) - 1);
    return tr("About %L1 tokens/s").arg(std::llround(std::round(tokensPerSecond / unit) * unit));
}

QStringList Wording::gpusInUse(const Plan& plan) {
    QStringList names;
    for (const GpuPlan& gpu : plan.gpus) {
        if (gpu.bytes > 0) names << QString::fromStdString(gpu.name);
    }
    return names;
}

QString Wording::notes(const Plan& plan) {
    QStringList lines;
    for (const std::string& note : plan.notes) lines << QString::fromStdString(note);
    return lines.join('\n');
}

QList<double> Wording::memoryShares(const Plan& plan) {
    const auto roomIn = [](uint64_t budget, uint64_t used) {
        return static_cast<double>(budget - std::min(budget, used));
    };
    QList<double> shares;
    double room = 0;
    for (const GpuPlan& gpu : plan.gpus) {
        if (gpu.bytes == 0) continue;
        shares << static_cast<double>(gpu.bytes);
        room += roomIn(gpu.budget, gpu.bytes);
    }
    if (shares.isEmpty()) room = roomIn(plan.ramBudget, plan.ramBytes);
    shares << static_cast<double>(plan.ramBytes) << static_cast<double>(plan.diskBytes);
    const double whole = std::max(1.0, std::accumulate(shares.begin(), shares.end(), room));
    for (double& share : shares) share /= whole;
    return shares;
}

Wait Wording::waitForModel(const ModelSlot& slot) {
    if (slot.state() == ModelSlot::State::Loading) {
        const auto [phase, done, total] = slot.loading();
        if (phase == Progress::Phase::Checking) {
            return {.title = tr("Checking the devices"),
                    .detail = tr("Each is tested and timed once, and again when its driver changes"),
                    .fraction = fractionOf(done, total)};
        }
        return {.title = tr("Loading the model"),
                .detail = total > 0 ? tr("%1 of %2").arg(bytes(done), bytes(total)) : QString(),
                .timeLeft = done > 0 ? timeLeft(slot.secondsLoading() * (fractionOf(total, done) - 1)) : QString(),
                .fraction = fractionOf(done, total)};
    }
    return slot.state() == ModelSlot::State::Downloading ? waitForDownload(slot.download()) : Wait();
}

Wait Wording::waitForDownload(const hub::Progress& download) {
    Wait wait{.title = tr("Downloading the model"), .fraction = fractionOf(download.done, download.total)};
    wait.detail = download.total > 0 ? tr("%1 of %2").arg(bytes(download.done), bytes(download.total))
                                     : tr("Asking Hugging Face for its files");
    if (!download.delay.empty()) {
        wait.detail = QString::fromStdString(download.delay);
    } else if (download.secondsLeft) {
        wait.detail += " · " + tr("%1/s").arg(bytes(static_cast<uint64_t>(download.bytesPerSecond)));
        wait.timeLeft = timeLeft(static_cast<double>(*download.secondsLeft));
    }
    return wait;
}

Wait Wording::waitForEncoding(const app::Encoding& encoding) {
    Wait wait{.title = tr("Looking at the picture"),
              .fraction = fractionOf(encoding.progress.done, encoding.progress.total)};
    if (wait.fraction > 0) {
        wait.detail = tr("%1%").arg(std::lround(100 * wait.fraction));
        wait.timeLeft = timeLeft(static_cast<double>(encoding.clock.elapsed()) / 1000 * (1 / wait.fraction - 1));
    }
    return wait;
}

Wait Wording::waitForPictures(const app::Encodings& encodings) {
    using State = app::Encoding::State;
    const auto stateOf = [](const auto& encoding) { return encoding->state; };
    const auto done = std::ranges::count(encodings, State::Done, stateOf);
    if (done == std::ssize(encodings)) return {};
    const auto running = std::ranges::find(encodings, State::Running, stateOf);
    if (running == encodings.end()) return {.title = tr("Waiting to look at the picture")};
    Wait wait = waitForEncoding(**running);
    if (encodings.size() > 1) wait.title = tr("Looking at picture %1 of %2").arg(done + 1).arg(encodings.size());
    return wait;
}

Wait Wording::waitForTurn(const app::Turn& turn, const ModelSlot& slot) {
    if (turn.phase == app::Turn::Phase::Looking) return waitForPictures(turn.pictures);
    if (turn.phase == app::Turn::Phase::Waiting) {
        if (slot.state() == ModelSlot::State::Ready) return {.title = tr("Choosing the turns to leave out")};
        const Wait wait = waitForModel(slot);
        return wait.title.isEmpty() ? Wait{.title = tr("Waiting for a model")} : wait;
    }
    const auto [phase, done, total] = turn.reading;
    Wait wait{.title = turn.continues ? tr("Reading the conversation again") : tr("Reading your message"),
              .fraction = fractionOf(done, total)};
    if (total > 0) wait.detail = tr("%L1 of %L2 tokens").arg(done).arg(total);
    if (done > 0) wait.timeLeft = timeLeft(static_cast<double>(turn.clock.elapsed()) / 1000 * (1 / wait.fraction - 1));
    return wait;
}

}  // namespace dray::ui
