#include "ui/models/offer_entry.h"

#include "ui/models/wording.h"

namespace dray::ui {

OfferEntry OfferEntry::of(const app::Offer& offer, const std::optional<app::Verdict>& judged,
                          const DownloadList& downloads) {
    OfferEntry entry{.name = QString::fromStdString(offer.name),
                     .label = QString::fromStdString(offer.label),
                     .size = Wording::bytes(offer.bytes),
                     .verdict = tr("Reading its header…")};
    if (offer.shards > 1) entry.size += " · " + tr("%1 files").arg(offer.shards);
    if (!offer.obstacle.empty()) {
        entry.describeVerdict({.kind = app::Verdict::Kind::Unsupported, .reason = offer.obstacle});
        return entry;
    }
    if (judged) entry.describeVerdict(*judged);
    entry.describeFiles(offer, downloads);
    return entry;
}

void OfferEntry::describeVerdict(const app::Verdict& judged) {
    using Kind = app::Verdict::Kind;
    switch (judged.kind) {
        case Kind::OnGpu: verdict = tr("Runs on the GPU"); break;
        case Kind::PartlyOnGpu: verdict = tr("Runs on the GPU and the CPU"); break;
        case Kind::InRam: verdict = tr("Runs in memory"); break;
        case Kind::FromDisk: verdict = tr("Runs from disk"); break;
        case Kind::TooLarge: verdict = tr("Too large"); break;
        case Kind::Unsupported: verdict = tr("Not supported"); break;
        case Kind::Unknown: verdict = tr("Could not be judged"); break;
    }
    hopeless = judged.kind == Kind::TooLarge || judged.kind == Kind::Unsupported;
    if (judged.kind != Kind::Unsupported && judged.kind != Kind::Unknown) {
        shares = Wording::memoryShares(judged.plan);
        if (!hopeless) verdict += " · " + Wording::expectedSpeed(judged.plan.generatedPerSecond);
    }
    if (!judged.reason.empty()) verdict += ". " + QString::fromStdString(judged.reason);
}

void OfferEntry::describeFiles(const app::Offer& offer, const DownloadList& downloads) {
    using Held = app::Offer::Held;
    const std::optional<DownloadEntry> job = downloads.find(offer.name);
    const uint64_t room = downloads.freeBytes().value_or(offer.bytesToFetch);
    const QString toFetch = Wording::bytes(offer.bytesToFetch);
    queued = job && job->active;
    if (queued) {
        offerTo(Action::Pause, tr("Pause"),
                job->timeLeft.isEmpty() ? job->detail : job->detail + " · " + job->timeLeft);
    } else if (offer.held == Held::Yes) {
        offerTo(Action::Use, tr("Use"), tr("On this computer"));
    } else if (job && !job->problem.isEmpty()) {
        offerTo(Action::ShowFailure, tr("Details"), tr("The download failed"));
    } else if (job && !job->done) {
        offerTo(Action::Download, tr("Resume"), job->detail);
    } else if (offer.held == Held::Outdated) {
        offerTo(Action::Download, tr("Update"), tr("A newer version is out: %1 to fetch").arg(toFetch));
    } else if (offer.held == Held::Partly) {
        offerTo(Action::Download, tr("Resume"), tr("Partly here: %1 to fetch").arg(toFetch));
    } else if (offer.bytesToFetch > room) {
        offerTo(Action::ChooseDrive, tr("Choose drive"),
                tr("Needs %1 more disk space").arg(Wording::bytes(offer.bytesToFetch - room)));
    } else {
        offerTo(Action::Download, tr("Download"), {});
    }
}

void OfferEntry::offerTo(Action next, const QString& button, const QString& why) {
    action = next;
    verb = button;
    state = why;
}

}  // namespace dray::ui
