#include <algorithm>

#include "app/library/catalogue.h"
#include "app/library/hub_access.h"
#include "app/library/model_card.h"
#include "app/library/repository_files.h"
#include "downloader/cache.h"
#include "downloader/model_facts.h"
#include "downloader/range_reader.h"

namespace dray::app {
namespace {

using hub::Variant;

bool hasOwnLabel(const Variant& variant, std::span<const Variant> all) {
    return !variant.label.empty() && std::ranges::count(all, variant.label, &Variant::label) == 1;
}

// The shortest that leads back to this variant.
std::string offerName(const RepositoryFiles& files, const Variant& variant, const std::string& endpoint) {
    const hub::ModelName& name = files.name;
    if (name.revision != "main") {
        return fmt::format("{}/{}/blob/{}/{}", endpoint, name.repository, hub::encodeForUrl(name.revision),
                           hub::encodeForUrl(variant.weightFiles().front().path, "/"));
    }
    if (variant.isCheckpoint() && files.variants.size() == 1) return name.repository;
    const std::string labelled = name.repository + ':' + variant.label;
    const bool usable = hasOwnLabel(variant, files.variants) && hub::parseModelName(labelled, endpoint);
    return usable ? labelled : name.repository + '/' + variant.entry;
}

// A catalogue's label may have gone since it was written.
std::optional<size_t> askedAmong(const RepositoryFiles& files) {
    const hub::ModelName& name = files.name;
    if (name.label.empty() && name.path.empty()) return std::nullopt;
    const std::vector<Variant>& variants = files.variants;
    if (const Variant* variant = hub::chooseVariant(variants, name, 0)) return variant - variants.data();

    const std::vector<CatalogueModel> catalogue = wholeCatalogue();
    const auto listed = std::ranges::find(catalogue, name.repository + ':' + name.label, &CatalogueModel::name);
    if (listed == catalogue.end() || !name.path.empty() || variants.empty()) return std::nullopt;
    const auto distance = [&](const Variant& variant) {
        uint64_t bytes = 0;  // the catalogue leaves the projector out
        for (const hub::RepositoryFile& file : variant.weightFiles()) bytes += file.size;
        return std::pair(!variant.obstacle.empty(), std::max(bytes, listed->bytes) - std::min(bytes, listed->bytes));
    };
    return std::ranges::min_element(variants, {}, distance) - variants.begin();
}

uint64_t bytesHeld(const hub::RepositoryCache& cache, const std::string& commit,
                   std::span<const hub::RepositoryFile> files) {
    uint64_t bytes = 0;
    for (const hub::RepositoryFile& file : files) bytes += cache.bytesHeld(commit, file);
    return bytes;
}

// The first cache is the one that a download would go to.
void setHolding(Offer& offer, const Variant& variant, const RepositoryFiles& files,
                std::span<const hub::RepositoryCache> caches) {
    const std::string& commit = files.listing.commit;
    offer.bytesToFetch = variant.bytes - bytesHeld(caches.front(), commit, variant.files);
    // A projector or a tokenizer may have come with another variant.
    offer.held = bytesHeld(caches.front(), commit, variant.weightFiles()) > 0 ? Offer::Held::Partly : Offer::Held::No;
    for (const hub::RepositoryCache& cache : caches) {
        if (!cache.find(files.nameOf(variant), 0)) continue;
        const auto isCurrent = [&](const hub::RepositoryFile& file) {
            return cache.isInSnapshot(commit, file) || cache.hasBlob(file);
        };
        if (std::ranges::all_of(variant.files, isCurrent)) {
            offer.held = Offer::Held::Yes;
            offer.bytesToFetch = 0;
            return;
        }
        offer.held = Offer::Held::Outdated;
    }
}

// A page is of use without its card, which a gated repository may withhold.
ModelCard fetchCard(const hub::Environment& environment, const RepositoryFiles& files, const std::stop_token& stop) {
    const auto readme = std::ranges::find(files.listing.files, "README.md", &hub::RepositoryFile::path);
    if (readme == files.listing.files.end()) return {};
    try {
        return readModelCard(hub::RangeReader(environment, files.name, files.listing.commit, stop)
                                 .read(*readme, 0, std::min<uint64_t>(readme->size, ModelCard::kMostRead)));
    } catch (const hub::Error& error) {
        if (error.failure() == hub::Failure::Stopped) throw;
        return {};
    }
}

}  // namespace

hub::ModelName RepositoryFiles::nameOf(const Variant& variant) const {
    return {name.repository, variant.isCheckpoint() ? variant.label : "", variant.entry, name.revision};
}

hub::Environment browsingEnvironment() {
    hub::Environment environment = hubEnvironment();
    if (environment.offline)
        fail(Fault::Io, "The Hub cannot be asked in offline mode. Unset HF_HUB_OFFLINE to allow it.");
    environment.retries = 1;
    environment.longestWait = {};
    return environment;
}

RepositoryPage listRepository(const hub::Environment& environment, const hub::ModelName& name,
                              const hub::Control& control) {
    const auto files = std::make_shared<RepositoryFiles>();
    hub::Monitor monitor(control);
    files->name = name;
    files->listing = hub::Client(environment, name, monitor).list();
    files->variants = hub::variantsOf(files->listing.files);
    std::ranges::copy(hub::rawSplitsOf(files->listing.files), std::back_inserter(files->variants));
    std::ranges::sort(files->variants, {}, [](const Variant& each) { return std::tie(each.bytes, each.entry); });

    const hub::ModelFacts facts = hub::readFacts(files->listing.info).value_or(hub::ModelFacts());
    RepositoryPage page{.name = name.repository,
                        .licence = facts.licence,
                        .url = environment.endpoint + '/' + name.repository,
                        .gated = facts.gated,
                        .asked = askedAmong(*files),
                        .files = files};
    for (const Variant& variant : files->variants) {
        page.offers.push_back({.name = offerName(*files, variant, environment.endpoint),
                               .label = hasOwnLabel(variant, files->variants) ? variant.label : variant.entry,
                               .bytes = variant.bytes,
                               .shards = static_cast<int>(variant.weightFiles().size()),
                               .vision = variant.isCheckpoint() ? facts.vision : !variant.projector.empty(),
                               .obstacle = variant.obstacle});
    }
    refreshHoldings(page);
    return page;
}

void refreshHoldings(RepositoryPage& page) {
    std::vector<hub::RepositoryCache> caches;
    for (const Cache& cache : cachesOf(settingsOrDefaults())) caches.emplace_back(cache.folder, page.name);
    for (size_t index = 0; index < page.offers.size(); ++index) {
        setHolding(page.offers[index], page.files->variants[index], *page.files, caches);
    }
}

RepositoryPage readRepository(const std::string& nameOrUrl, const std::stop_token& stop) {
    const hub::Environment environment = browsingEnvironment();
    const auto name = hub::parseModelName(nameOrUrl, environment.endpoint);
    if (!name) {
        fail(Fault::BadRequest, "\"{}\" is not a model on the Hub. Write owner/repo, or paste the address of its page.",
             nameOrUrl);
    }
    try {
        RepositoryPage page = listRepository(environment, *name, {.stop = stop});
        ModelCard card = fetchCard(environment, *page.files, stop);
        page.card = std::move(card.markdown);
        if (page.licence.empty()) page.licence = std::move(card.licence);
        return page;
    } catch (const hub::Error& error) {
        throw errorFrom(error);
    }
}

}  // namespace dray::app
