#include "app/remote/call.h"

#include <curl/curl.h>

#include <QString>
#include <array>
#include <nlohmann/json.hpp>

#include "downloader/environment.h"
#include "inference/core/control.h"

namespace dray::remote {
namespace {

constexpr size_t kMostErrorBytes = 64 << 10;
constexpr long kConnectSeconds = 10;
constexpr long kQuietSeconds = 30;  // before the system asks whether the other end is still there
constexpr int kGlanceMilliseconds = 50;

class Transfer {
public:
    explicit Transfer(const Call& call) : call_(call), handle_(curl_easy_init(), curl_easy_cleanup) {
        const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); };
        set(CURLOPT_URL, (call.address + call.route).c_str());
        set(CURLOPT_PROTOCOLS_STR, "http,https");
        set(CURLOPT_USERAGENT, "dray");
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_QUICK_EXIT, 1L);  // or a stop would wait for a name look-up
        set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
        set(CURLOPT_TCP_KEEPALIVE, 1L);
        set(CURLOPT_TCP_KEEPIDLE, kQuietSeconds);
        set(CURLOPT_TCP_KEEPINTVL, 5L);
        set(CURLOPT_ERRORBUFFER, problem_.data());
        set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
        set(CURLOPT_WRITEDATA, this);
        if (const std::string bundle = hub::readEnvironment().certificates; !bundle.empty()) {
            set(CURLOPT_CAINFO, bundle.c_str());
            set(CURLOPT_PROXY_CAINFO, bundle.c_str());
        }
        if (!call.key.empty()) {
            set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
            set(CURLOPT_XOAUTH2_BEARER, call.key.c_str());
        }
        if (!call.body) {
            set(CURLOPT_TIMEOUT, 2 * kConnectSeconds);
            return;
        }
        headers_.reset(curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:"));
        set(CURLOPT_HTTPHEADER, headers_.get());
        set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body->size()));
        set(CURLOPT_POSTFIELDS, call.body->data());
    }

    void run(const std::stop_token& stop) {
        const auto close = [this](CURLM* multi) {
            curl_multi_remove_handle(multi, handle_.get());
            curl_multi_cleanup(multi);
        };
        const std::unique_ptr<CURLM, decltype(close)> multi(curl_multi_init(), close);
#if LIBCURL_VERSION_NUM >= 0x081400  // from 8.20, it is the multi handle that waits for name look-ups
        curl_multi_setopt(multi.get(), CURLMOPT_QUICK_EXIT, 1L);
#endif
        curl_multi_add_handle(multi.get(), handle_.get());
        int running = 1;
        while (running > 0) {
            Control{stop}.throwIfStopped();
            curl_multi_poll(multi.get(), nullptr, 0, kGlanceMilliseconds, nullptr);
            if (curl_multi_perform(multi.get(), &running) != CURLM_OK) fail(Fault::OutOfMemory, "Memory ran out.");
            if (status() >= 300 && received_.size() > kMostErrorBytes) break;
            if (status() < 300 && !call_.sink(std::exchange(received_, {}))) return;
        }
        if (status() >= 300) failByStatus();
        const CURLcode outcome = curl_multi_info_read(multi.get(), &running)->data.result;
        if (outcome == CURLE_OK) return;
        const char* reason = problem_[0] != 0 ? problem_.data() : curl_easy_strerror(outcome);
        if (status() != 0) fail(Fault::Io, "The connection to {} broke ({}).", call_.address, reason);
        fail(Fault::Io, "Cannot reach {} ({}). Check the address, and that its engine runs.", call_.address, reason);
    }

private:
    // Exceptions cannot pass through libcurl, so the sink is told later.
    static size_t receive(char* bytes, size_t /*unit*/, size_t count, void* self) {
        static_cast<Transfer*>(self)->received_.append(bytes, count);
        return count;
    }

    long status() const {
        long code = 0;
        curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &code);
        return code;
    }

    [[noreturn]] void failByStatus() const {
        if (status() == 401)
            fail(Fault::Io, "{} wants a key, or another one. Enter it in the settings.", call_.address);
        Json body;
        try {
            body = parseJson(received_, "");
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a proxy's page says no more than its status
        }
        if (body.contains("error") || body.contains("message")) throw errorIn(body, call_.address);
        fail(Fault::Io, "{} answered with the HTTP status {}.{}", call_.address, status(),
             status() < 500 ? " Check the address, which mostly ends with /v1." : "");
    }

    const Call& call_;
    std::array<char, CURL_ERROR_SIZE> problem_{};
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_;
    std::string received_;
};

}  // namespace

void perform(const Call& call, const std::stop_token& stop) {
    [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    Transfer(call).run(stop);
}

Error errorIn(const Json& body, const std::string& address) {
    constexpr size_t kMostQuoted = 1000;
    const Json& error = body.contains("error") ? body["error"] : body;
    const Json& message = error.contains("message") ? error["message"] : error;
    const std::string whole = error.dump();
    const auto mentions = [&](const char* words) { return whole.find(words) != std::string::npos; };
    const bool full =
        std::ranges::any_of(std::array{"context_length_exceeded", "exceed_context_size", "context length"}, mentions);
    const QString words = QString::fromStdString(message.is_string() ? message.get<std::string>() : whole);
    return {full ? Fault::ContextFull : Fault::Io,
            fmt::format("{} says: {}", address, words.left(kMostQuoted).toStdString())};
}

}  // namespace dray::remote
