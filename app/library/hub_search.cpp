#include <array>

#include "app/library/hub_access.h"
#include "app/library/repository_files.h"
#include "downloader/model_facts.h"
#include "downloader/text.h"

namespace dray::app {
namespace {

constexpr int kPageSize = 40;
// The filters run here, so one page of the Hub's may leave little.
constexpr size_t kEnoughHits = 10;
constexpr int kMostRequests = 5;
constexpr double kBytesPerParameter = 0.6;  // of Q4_K_M

// The Hub's filters cannot say "GGUF or safetensors", and would drop the repositories that name no task or size.
std::string firstPageUrl(const std::string& endpoint, const hub::ListPage& list, const SearchQuery& query) {
    constexpr auto kOrders = std::to_array<std::string_view>({"trendingScore", "downloads", "likes", "lastModified"});
    std::string url = fmt::format("{}/api/models?sort={}&limit={}", endpoint,
                                  kOrders.at(static_cast<size_t>(query.order)), kPageSize);
    if (!list.words.empty()) url += "&search=" + hub::encodeForUrl(list.words);
    if (!list.owner.empty()) url += "&author=" + list.owner;
    for (const char* field :
         {"downloads", "likes", "lastModified", "gated", "pipeline_tag", "tags", "gguf", "safetensors"}) {
        url += fmt::format("&expand={}", field);
    }
    if (query.vision) url += "&expand=siblings";  // a projector shows what a missing task does not
    return url;
}

bool passes(const hub::ModelFacts& facts, const SearchQuery& query) {
    const auto quantised = static_cast<uint64_t>(static_cast<double>(facts.parameters) * kBytesPerParameter);
    const bool fits = !query.mostBytes || (facts.gguf ? quantised : facts.checkpointBytes) <= *query.mostBytes;
    return !facts.foreign && fits && (facts.vision || !query.vision);
}

SearchHit hitOf(const hub::ModelFacts& facts) {
    return {facts.id,      facts.id,     facts.downloads, facts.likes, facts.parameters,
            facts.updated, facts.vision, facts.gated,     facts.gguf};
}

bool isRefusal(const hub::Error& error) {
    using enum hub::Failure;
    return error.failure() == NotFound || error.failure() == NoAccess || error.failure() == NeedsToken;
}

[[noreturn]] void failNotTheHub(const hub::Environment& environment) {
    hub::fail(hub::Failure::BadReply,
              "{} did not answer as the Hugging Face Hub does. A proxy or a network's sign-in page may be in the way.",
              environment.endpoint);
}

class Search {
public:
    Search(const SearchQuery& query, const std::stop_token& stop)
        : query_(query),
          text_(hub::trimmed(query.text)),
          name_(hub::parseModelName(text_, environment_.endpoint)),
          monitor_({.stop = stop}) {}

    SearchPage run() {
        if (!query_.page.empty()) return follow(query_.page);
        if (name_) return byName();
        const auto list = hub::parseListUrl(text_, environment_.endpoint);
        if (!list && (text_.find("://") != std::string::npos)) {
            fail(Fault::BadRequest,
                 "That address is not a model's on {}. Paste the address of a model's page, or type words.",
                 environment_.endpoint);
        }
        return follow(firstPageUrl(environment_.endpoint, list.value_or(hub::ListPage{text_}), query_));
    }

private:
    SearchHit lookUp() {
        const std::string url = fmt::format("{}/api/models/{}", environment_.endpoint, name_->repository);
        const auto facts = hub::readFacts(hub::Client(environment_, *name_, monitor_).get(url).body);
        if (!facts) failNotTheHub(environment_);
        SearchHit hit = hitOf(*facts);
        if (*name_ != hub::ModelName{name_->repository}) hit.target = text_;
        return hit;
    }

    // A plain owner/repo may also be the start of other names, or of no whole one.
    SearchPage byName() {
        if (text_ != name_->repository) return {{lookUp()}};
        std::optional<hub::Error> missing;
        std::optional<SearchHit> named;
        try {
            named = lookUp();
        } catch (const hub::Error& error) {
            if (!isRefusal(error)) throw;
            missing = error;
        }
        SearchPage page;
        try {
            page = follow(firstPageUrl(environment_.endpoint, {text_}, query_));
        } catch (const hub::Error& error) {
            if (error.failure() == hub::Failure::Stopped) throw;
            if (missing) throw hub::Error(*missing);
        }
        if (named) page.hits.insert(page.hits.begin(), *named);
        return page;
    }

    hub::Response ask(hub::Client& client, const std::string& url) const {
        try {
            return client.get(url);
        } catch (const hub::Error& error) {
            if (!isRefusal(error)) throw;
            hub::fail(hub::Failure::NoAccess,
                      "{} refused the search, as mirrors often do. Give a model's whole name, owner/repo, or the "
                      "address of its page.",
                      environment_.endpoint);
        }
    }

    // The client sends the token to the endpoint's origin alone, wherever a link leads.
    SearchPage follow(const std::string& url) {
        hub::Client client(environment_, {}, monitor_);
        SearchPage page{.next = url};
        for (int count = 0; count < kMostRequests && !page.next.empty() && page.hits.size() < kEnoughHits; ++count) {
            const hub::Response response = ask(client, page.next);
            const auto list = hub::readFactsList(response.body);
            if (!list) failNotTheHub(environment_);
            for (const hub::ModelFacts& facts : *list) {
                const bool named = name_ && hub::upperCase(name_->repository) == hub::upperCase(facts.id);
                if (!named && passes(facts, query_)) page.hits.push_back(hitOf(facts));
            }
            page.next = hub::nextPage(response);
        }
        return page;
    }

    const SearchQuery& query_;
    const hub::Environment environment_ = browsingEnvironment();
    const std::string text_;
    const std::optional<hub::ModelName> name_;
    hub::Monitor monitor_;
};

}  // namespace

SearchPage searchHub(const SearchQuery& query, const std::stop_token& stop) {
    try {
        return Search(query, stop).run();
    } catch (const hub::Error& error) {
        throw errorFrom(error);
    }
}

}  // namespace dray::app
