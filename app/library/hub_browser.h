#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "inference/memory/plan.h"
#include "inference/platform/machine.h"
#include "inference/runtime/inspect.h"

// The Hub, before anything is downloaded. All but `recommend` block, run on any thread, and throw dray::Error.
namespace dray::app {

struct SearchQuery {
    enum class Order { Trending, Downloads, Likes, Updated };

    std::string text;  // words, owner/repo, or a Hub URL
    Order order = Order::Downloads;
    bool vision = false;
    // "Fits this machine", judged from the count of parameters: at about 4 bits for GGUF, and as stored for
    // safetensors.
    std::optional<uint64_t> mostBytes;
    std::string page;  // empty, or an earlier result's `next`
};

// What the Hub does not tell is 0, empty or false.
struct SearchHit {
    std::string name;    // owner/repo
    std::string target;  // for readRepository: the name, or the text itself if that named a file, label or revision
    uint64_t downloads = 0;
    uint64_t likes = 0;
    uint64_t parameters = 0;
    std::string updated;  // such as 2025-01-31
    bool vision = false;
    bool gated = false;
    bool gguf = false;
};

struct SearchPage {
    std::vector<SearchHit> hits;  // there may be none, and yet a next page
    std::string next;             // empty at the end
};

// A repository that the text names comes first whatever the filters, and is found even where search is refused.
SearchPage searchHub(const SearchQuery& query, const std::stop_token& stop = {});

// One quantisation, however many shards it has.
struct Offer {
    enum class Held { No, Partly, Outdated, Yes };

    std::string name;    // the Hub name that downloads just this
    std::string label;   // no two of a page are alike
    uint64_t bytes = 0;  // with its projector
    int shards = 0;
    bool vision = false;
    Held held = Held::No;
    uint64_t bytesToFetch = 0;
    std::string obstacle;  // why it cannot even be downloaded, if so
};

struct RepositoryFiles;

struct RepositoryPage {
    std::string name;
    std::string card;  // Markdown, without front matter; untrusted
    std::string licence;
    std::string url;
    bool gated = false;
    std::vector<Offer> offers;    // smallest first
    std::optional<size_t> asked;  // the offer that the name or URL meant, if it meant one
    std::shared_ptr<const RepositoryFiles> files;
};

RepositoryPage readRepository(const std::string& nameOrUrl, const std::stop_token& stop = {});

// Sets `held` and `bytesToFetch` anew, after a download or a removal. It uses the disk, and not the network.
void refreshHoldings(RepositoryPage& page);

struct Verdict {
    enum class Kind { OnGpu, PartlyOnGpu, InRam, FromDisk, TooLarge, Unsupported, Unknown };

    Kind kind = Kind::Unknown;
    std::string reason;  // for the last three
    Plan plan;           // for all but the last two
    ModelSummary summary;
};

// From headers, which are read with range requests once and then remembered. It throws only when it is stopped: a
// fault of the network gives Unknown. Offers of one page share a vocabulary, so it is quickest to judge them in turn.
Verdict judge(const RepositoryPage& page, const Offer& offer, const Machine& machine, const PlanSettings& settings,
              const std::stop_token& stop = {});

// The best of those judged so far. There is a verdict for each offer, null if it is not judged yet.
std::optional<size_t> recommend(const RepositoryPage& page, std::span<const std::optional<Verdict>> verdicts);

}  // namespace dray::app
