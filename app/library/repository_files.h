#pragma once

#include <mutex>
#include <set>

#include "app/library/hub_browser.h"
#include "downloader/client.h"

namespace dray::app {

// What the quantisations of one commit have in common, so that it is fetched and checked once.
struct SharedVocabulary {
    std::mutex mutex;
    std::shared_ptr<const std::string> bytes;  // as they lie in a GGUF header
    std::set<size_t> accepted;                 // digests of the tokenizers that Dray can build
};

// What lies behind a page.
struct RepositoryFiles {
    hub::ModelName name;
    hub::Listing listing;
    std::vector<hub::Variant> variants;  // one for each offer, in their order
    mutable SharedVocabulary vocabulary;

    // The name that means this variant and no other.
    hub::ModelName nameOf(const hub::Variant& variant) const;
};

// For a user who is waiting: a fault is retried only once, and no rate limit is waited out.
// Throws in offline mode.
hub::Environment browsingEnvironment();

// A page without its card. Throws hub::Error too.
RepositoryPage listRepository(const hub::Environment& environment, const hub::ModelName& name,
                              const hub::Control& control);

}  // namespace dray::app
