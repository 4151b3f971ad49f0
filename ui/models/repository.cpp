#include "ui/models/repository.h"

#include <numeric>

#include "ui/models/wording.h"

namespace dray::ui {
namespace {

constexpr size_t kFewOffers = 5;

}  // namespace

Repository::Repository(DownloadList& downloads, const Preferences& preferences, const app::ModelSlot& slot,
                       app::Planning planning)
    : downloads_(downloads), preferences_(preferences), slot_(slot), planning_(std::move(planning)) {
    connect(&downloads, &DownloadList::changed, this, &Repository::refresh);
    connect(&downloads, &DownloadList::placeChanged, this, &Repository::refresh);
    connect(&downloads, &DownloadList::filesChanged, this, &Repository::checkHoldings);
}

Repository::~Repository() { visit_.request_stop(); }

void Repository::open(const QString& name) {
    name_ = name;
    reload();
    emit opened();
}

void Repository::reload() {
    if (name_.isEmpty()) return;
    std::exchange(visit_, {}).request_stop();
    problem_.clear();
    accept({});
    network_.runUnless(
        visit_.get_token(),
        [name = name_.toStdString(), stop = visit_.get_token()] {
            Reading reading{app::readRepository(name, stop)};
            reading.card = ModelCard::parse(reading.page.card);
            return reading;
        },
        [this](const Reading& reading) {
            if (reading.page.offers.empty()) problem_ = tr("It has no GGUF or safetensors model. Choose another.");
            accept(reading);
            judgeAll();
        },
        std::bind_front(&Repository::showProblem, this));
}

void Repository::accept(const Reading& reading) {
    page_ = reading.page;
    verdicts_.assign(page_.offers.size(), std::nullopt);
    recommended_.reset();
    chooseShown();
    card_.show(reading.card);
    refresh();
}

// A few sizes about the likeliest, and those that are here. They then stay put: no row may move under the pointer.
void Repository::chooseShown() {
    const size_t count = page_.offers.size();
    const auto usual =
        std::ranges::find_if(page_.offers, [](const auto& offer) { return offer.label.ends_with("Q4_K_M"); });
    const size_t middle = page_.asked.value_or(usual == page_.offers.end() ? count / 2 : usual - page_.offers.begin());
    const size_t first = std::min(middle - std::min(middle, kFewOffers / 2), count - std::min(count, kFewOffers));
    shown_.clear();
    for (size_t i = 0; i < count; ++i) {
        const bool near = count <= kFewOffers + 1 || (i >= first && i < first + kFewOffers);
        const app::Offer& offer = page_.offers[i];
        if (near || offer.held != app::Offer::Held::No || downloads_.find(offer.name)) shown_.push_back(i);
    }
}

void Repository::showAll() {
    shown_.resize(page_.offers.size());
    std::iota(shown_.begin(), shown_.end(), 0);
    refresh();
}

void Repository::judgeAll() {
    std::vector<size_t> order = shown_;
    for (size_t i = 0; i < page_.offers.size(); ++i) {
        if (std::ranges::count(shown_, i) == 0) order.push_back(i);
    }
    const Plan loaded = slot_.state() == app::ModelSlot::State::Ready ? slot_.model().plan : Plan();
    const std::stop_token stop = visit_.get_token();
    network_.run(
        [this, order, loaded, stop, page = page_, defaults = preferences_.settings().defaults] {
            if (order.empty() || stop.stop_requested()) return;
            const Machine machine = app::surveyWithout(planning_, loaded, {stop});
            const PlanSettings wishes = app::wishesFor(defaults, {}, machine);
            for (const size_t i : order) {
                if (stop.stop_requested()) return;
                const app::Verdict verdict = app::judge(page, page.offers[i], machine, wishes, stop);
                network_.deliverUnless(stop, [this, i, verdict] { acceptVerdict(i, verdict); });
            }
        },
        [this, stop](const app::Failure& failure) {
            if (stop.stop_requested()) return;
            std::ranges::replace_if(verdicts_, std::logical_not(), app::Verdict());
            showProblem(failure);
        });
}

void Repository::acceptVerdict(size_t offer, const app::Verdict& verdict) {
    verdicts_[offer] = verdict;
    recommended_ = app::recommend(page_, verdicts_);
    const bool settled = std::ranges::none_of(verdicts_, std::logical_not());
    if (settled && recommended_ && std::ranges::count(shown_, *recommended_) == 0) shown_.push_back(*recommended_);
    refresh();
}

void Repository::checkHoldings() {
    if (page_.offers.empty()) return;
    disk_.runUnless(
        visit_.get_token(),
        [page = page_]() mutable {
            app::refreshHoldings(page);
            return page.offers;
        },
        [this](const std::vector<app::Offer>& offers) {
            page_.offers = offers;
            refresh();
        },
        std::bind_front(&Repository::showProblem, this));
}

void Repository::act(const QString& offer) {
    const auto found = std::ranges::find(page_.offers, offer.toStdString(), &app::Offer::name);
    if (found == page_.offers.end()) return;
    switch (OfferEntry::of(*found, {}, downloads_).action) {
        case OfferEntry::Action::Download: downloads_.add(offer); break;
        case OfferEntry::Action::Pause: downloads_.pause(offer); break;
        case OfferEntry::Action::Use: emit useRequested(offer); break;
        case OfferEntry::Action::ChooseDrive: emit downloads_.folderDialogRequested(); break;
        case OfferEntry::Action::ShowFailure: emit downloadsNeeded(); break;
        case OfferEntry::Action::None: break;
    }
}

QString Repository::title() const {
    const QString name = page_.name.empty() ? name_ : QString::fromStdString(page_.name);
    return name.section('/', -1, -1, QString::SectionSkipEmpty).section(':', 0, 0);
}

QString Repository::facts() const {
    if (page_.name.empty()) return problem_.isEmpty() ? tr("Asking Hugging Face…") : name_;
    QStringList facts{QString::fromStdString(page_.name)};
    const auto read = std::ranges::find_if(verdicts_, [](const auto& it) { return it && it->summary.parameters > 0; });
    if (read != verdicts_.end()) {
        const ModelSummary& summary = (*read)->summary;
        facts << tr("%1 parameters").arg(Wording::count(summary.parameters));
        if (summary.context > 0) facts << tr("%1 context").arg(Wording::tokens(summary.context));
    }
    facts << (page_.licence.empty() ? tr("no licence stated")
                                    : tr("%1 licence").arg(QString::fromStdString(page_.licence)));
    return facts.join(" · ");
}

bool Repository::vision() const { return std::ranges::any_of(page_.offers, &app::Offer::vision); }

void Repository::showProblem(const app::Failure& failure) {
    problem_ = QString::fromStdString(failure.message);
    refresh();
}

void Repository::refresh() {
    QVariantList rows;
    for (const size_t i : shown_) {
        OfferEntry entry = OfferEntry::of(page_.offers[i], verdicts_[i], downloads_);
        entry.recommended = recommended_ == i && verdicts_[i] && verdicts_[i]->reason.empty();
        rows.append(QVariant::fromValue(entry));
    }
    offers_.assign(rows);
    emit changed();
}

}  // namespace dray::ui
