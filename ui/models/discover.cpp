#include "ui/models/discover.h"

#include "ui/models/wording.h"

namespace dray::ui {
namespace {

constexpr int kTypingMilliseconds = 300;
constexpr int kMostEmptyPages = 5;  // so that a strict filter does not page through the whole Hub

}  // namespace

Discover::Discover(const ModelList& models, app::Planning planning) : models_(models), planning_(std::move(planning)) {
    typing_.setSingleShot(true);
    typing_.setInterval(kTypingMilliseconds);
    connect(&typing_, &QTimer::timeout, this, &Discover::fetchMore);
    connect(this, &Discover::queryChanged, this, &Discover::restart);
    connect(&models, &ModelList::changed, this, &Discover::refresh);
}

Discover::~Discover() {
    request_.request_stop();
    survey_.request_stop();
}

void Discover::enter() {
    if (hits_.empty() && !searching_) fetchMore();
    if (!surveyedBudget_) survey();
}

void Discover::survey() {
    surveyor_.runUnless(
        survey_.get_token(), [this] { return app::weightBudget(planning_.survey({survey_.get_token()})); },
        [this](uint64_t bytes) {
            surveyedBudget_ = bytes;
            refresh();
        },
        [](const app::Failure&) {});  // RAM alone then decides what fits
}

void Discover::submit() {
    if (typing_.isActive() || !problem_.isEmpty()) fetchMore();
    const QString text = text_.trimmed();
    if (text.contains('/') && !text.contains(' ')) emit named(text);
}

void Discover::restart() {
    request_.request_stop();
    hits_.clear();
    next_.clear();
    problem_.clear();
    emptyPages_ = 0;
    searching_ = true;
    typing_.start();
    refresh();
}

void Discover::fetchMore() {
    typing_.stop();
    std::exchange(request_, {}).request_stop();
    app::SearchQuery query{.text = text_.trimmed().toStdString(),
                           .order = static_cast<app::SearchQuery::Order>(order_),
                           .vision = vision_,
                           .page = next_};
    if (fitting_) query.mostBytes = budget();
    worker_.runUnless(
        request_.get_token(), [query, stop = request_.get_token()] { return app::searchHub(query, stop); },
        std::bind_front(&Discover::accept, this),
        [this](const app::Failure& failure) {
            searching_ = false;
            problem_ = QString::fromStdString(failure.message);
            emit changed();
        });
    searching_ = true;
    problem_.clear();
    emit changed();
}

void Discover::accept(const app::SearchPage& page) {
    const size_t before = hits_.size();
    for (const app::SearchHit& hit : page.hits) {
        if (std::ranges::count(hits_, hit.name, &app::SearchHit::name) == 0) hits_.push_back(hit);
    }
    emptyPages_ = hits_.size() == before ? emptyPages_ + 1 : 0;
    next_ = page.next;
    searching_ = false;
    refresh();
}

bool Discover::more() const {
    return !next_.empty() && !searching_ && problem_.isEmpty() && emptyPages_ < kMostEmptyPages;
}

QString Discover::status() const {
    if (searching_) return tr("Searching Hugging Face…");
    if (!problem_.isEmpty() || more() || !hits_.empty()) return {};
    return vision_ || fitting_ ? tr("No matches on Hugging Face. Try without the filters.")
                               : tr("No matches on Hugging Face. Try fewer words.");
}

QList<ModelEntry> Discover::catalogue() const {
    QList<ModelEntry> fitting;
    QList<ModelEntry> larger;
    if (!models_.scanned()) return {};
    for (const app::CatalogueModel& model : catalogue_) {
        const ModelEntry entry{.name = QString::fromStdString(model.name),
                               .title = QString::fromStdString(model.title),
                               .detail = QString::fromStdString(model.description),
                               .size = model.bytes > 0 ? Wording::bytes(model.bytes) : QString(),
                               .badge = model.name == best_.name.toStdString() ? tr("Best here") : QString()};
        if ((vision_ && !model.vision) || !Wording::matches(text_, entry.name + ' ' + entry.title)) continue;
        const bool fits = model.trial || (model.bytes > 0 && model.bytes <= budget());
        (fits ? fitting : larger).append(entry);
    }
    if (!fitting.isEmpty()) fitting.first().heading = tr("Good on this machine");
    if (!larger.isEmpty()) larger.first().heading = tr("For larger machines");
    return fitting_ ? fitting : fitting + larger;
}

ModelEntry Discover::entryOf(const app::SearchHit& hit) {
    const QString name = QString::fromStdString(hit.name);
    QStringList facts{name.section('/', 0, 0)};
    if (hit.vision) facts << tr("vision");
    if (hit.gated) facts << tr("gated");
    if (hit.downloads > 0) facts << tr("%1 downloads").arg(Wording::count(hit.downloads));
    if (hit.likes > 0) facts << tr("%1 likes").arg(Wording::count(hit.likes));
    return {.name = QString::fromStdString(hit.target),
            .title = name.section('/', 1),
            .detail = facts.join(" · "),
            .size = hit.parameters > 0 ? Wording::count(hit.parameters) : QString()};
}

void Discover::refresh() {
    for (const app::CatalogueModel& model : app::catalogueFor(models_.totalRam())) {
        if (!model.recommended) continue;
        best_ = {.name = QString::fromStdString(model.name), .title = QString::fromStdString(model.title)};
    }
    QVariantList rows;
    for (const ModelEntry& entry : catalogue()) rows.append(QVariant::fromValue(entry));
    for (const app::SearchHit& hit : hits_) {
        ModelEntry entry = entryOf(hit);
        if (&hit == &hits_.front()) entry.heading = tr("On Hugging Face");
        rows.append(QVariant::fromValue(entry));
    }
    entries_.assign(rows);
    emit changed();
}

}  // namespace dray::ui
