#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/terminal.h"
#include "app/library/catalogue.h"
#include "app/library/choice.h"
#include "app/library/hub_browser.h"

namespace dray::cli {
namespace {

constexpr int kMostPages = 50;

std::string describeParameters(uint64_t count) {
    if (count == 0) return "-";
    return count < 1'000'000'000 ? fmt::format("{}M", count / 1'000'000) : fmt::format("{:.1f}B", double(count) / 1e9);
}

std::vector<app::SearchHit> collectHits(const Arguments& arguments) {
    app::SearchQuery query = arguments.search.query;
    if (arguments.search.fits) query.mostBytes = app::weightBudget(app::glanceAtMachine());
    const Interruptible work;
    std::vector<app::SearchHit> hits;
    for (int count = 0; count < kMostPages && std::ssize(hits) < arguments.search.limit; ++count) {
        const app::SearchPage page = app::searchHub(query, work.token());
        hits.insert(hits.end(), page.hits.begin(), page.hits.end());
        query.page = page.next;
        if (query.page.empty()) break;
    }
    hits.resize(std::min<size_t>(hits.size(), arguments.search.limit));
    return hits;
}

}  // namespace

app::SearchQuery::Order readSearchOrder(const std::string& text) {
    using enum app::SearchQuery::Order;
    if (text == "downloads") return Downloads;
    if (text == "trending") return Trending;
    if (text == "likes") return Likes;
    if (text == "updated") return Updated;
    throw UsageError(fmt::format("--sort takes downloads, trending, likes or updated, not \"{}\".", text));
}

void searchCommand(const Arguments& arguments) {
    Json list = Json::array();
    std::string table = fmt::format("{:>11}  {:>10}  {}\n", "downloads", "parameters", "name");
    for (const app::SearchHit& hit : collectHits(arguments)) {
        list.push_back({{"name", hit.name},
                        {"downloads", hit.downloads},
                        {"likes", hit.likes},
                        {"parameters", hit.parameters},
                        {"gguf", hit.gguf},
                        {"vision", hit.vision},
                        {"gated", hit.gated}});
        table += fmt::format("{:>11}  {:>10}  {}{}{}\n", hit.downloads, describeParameters(hit.parameters), hit.name,
                             hit.vision ? "  (vision)" : "", hit.gated ? "  (gated)" : "");
    }
    if (arguments.json) return printJson(list);
    if (list.empty()) return printMessage("No model matches. Words are sought in names only: try fewer of them.");
    printResult(table);
}

}  // namespace dray::cli
