#include "downloader/http.h"

#include <curl/curl.h>

#include <utility>

#include "downloader/exchange.h"
#include "downloader/text.h"

namespace dray::hub {
namespace {

constexpr std::chrono::seconds kSilenceBeforeNotice{2};
constexpr long kKeptConnections = 20;

}  // namespace

std::string Response::header(const std::string& name) const {
    const auto found = headers.find(upperCase(name));
    return found == headers.end() ? std::string() : found->second;
}

Http::Http(const Environment& environment, Monitor& monitor) : environment_(environment), monitor_(monitor) {
    [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    connections_ = {curl_multi_init(), curl_multi_cleanup};
    curl_multi_setopt(connections_.get(), CURLMOPT_MAXCONNECTS, kKeptConnections);
#if LIBCURL_VERSION_NUM >= 0x081400  // from 8.20, it is the multi handle that waits for name look-ups
    curl_multi_setopt(connections_.get(), CURLMOPT_QUICK_EXIT, 1L);
#endif
}

Response Http::get(const Request& request) {
    const std::shared_ptr<Exchange> exchange = start(request);
    while (!exchange->isFinished()) advance();
    return exchange->response();
}

std::shared_ptr<Exchange> Http::start(Request request) {
    auto exchange = std::make_shared<Exchange>(environment_, connections_, std::move(request));
    exchanges_.push_back(exchange);
    return exchange;
}

void Http::advance() {
    monitor_.tick();
    CURLM* multi = connections_.get();
    curl_multi_poll(multi, nullptr, 0, static_cast<int>(kTick.count()), nullptr);
    // Time spent on a slow disk or under a speed limit is not the server's silence.
    const Clock::time_point now = Clock::now();
    const auto listened = std::min<Clock::duration>(now - std::exchange(lastListened_, now), 4 * kTick);

    int count = 0;
    curl_multi_perform(multi, &count);
    while (const CURLMsg* outcome = curl_multi_info_read(multi, &count)) {
        void* exchange = nullptr;
        curl_easy_getinfo(outcome->easy_handle, CURLINFO_PRIVATE, &exchange);
        static_cast<Exchange*>(exchange)->complete(outcome->data.result);
    }

    std::erase_if(exchanges_, [](const auto& exchange) { return exchange.expired() || exchange.lock()->isFinished(); });
    bool silent = !exchanges_.empty();
    for (const std::weak_ptr<Exchange>& known : exchanges_) {
        const std::shared_ptr<Exchange> exchange = known.lock();
        exchange->listenedFor(listened);
        silent = silent && exchange->silence() > kSilenceBeforeNotice;
    }
    if (silent) monitor_.setDelay(exchanges_.front().lock()->describeSilence());
}

}  // namespace dray::hub
