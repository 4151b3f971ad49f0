#include "downloader/exchange.h"

#include <curl/curl.h>

#include "downloader/error.h"
#include "downloader/text.h"

namespace dray::hub {
namespace {

constexpr int kMaxRedirects = 10;
constexpr long kConnectSeconds = 10;
constexpr long kBufferBytes = 512 << 10;
constexpr size_t kMaxBodyBytes = 32 << 20;

struct Origin {
    std::string scheme, host, port;
    bool operator==(const Origin&) const = default;
};

Origin originOf(const std::string& url) {
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
    // The URL stays out of the message: it may be a signed one.
    if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
        fail(Failure::BadReply, "The Hub's address is not a valid URL. HF_ENDPOINT, if set, must start with https://.");
    }
    const auto part = [&](CURLUPart which) {
        char* text = nullptr;
        curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
        const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
        return std::string(text != nullptr ? text : "");
    };
    return {part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT)};
}

[[noreturn]] void failTransfer(CURLcode code, const std::string& host, bool connected, std::string_view detail) {
    if (detail.empty()) detail = curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
        fail(Failure::BadReply,
             "The certificate of {} cannot be trusted ({}). If your network has a certificate authority of its own, "
             "add it to the system's, or name it in CURL_CA_BUNDLE.",
             host, detail);
    }
    if (!connected) {
        fail(Failure::Unreachable, "Cannot reach {} ({}). Check the network connection and any proxy setting.", host,
             detail);
    }
    fail(Failure::Passing, "The connection to {} broke ({}).", host, detail);
}

int noteConnection(void* connected, char*, char*, int, int) {
    *static_cast<bool*>(connected) = true;
    return CURL_PREREQFUNC_OK;
}

}  // namespace

Exchange::Exchange(const Environment& environment, std::shared_ptr<void> connections, Request request)
    : environment_(environment), connections_(std::move(connections)), request_(std::move(request)) {
    open(request_.url);
}

const Response& Exchange::response() const {
    if (error_) std::rethrow_exception(error_);
    return response_;
}

void Exchange::open(const std::string& url) {
    const Origin hub = originOf(environment_.endpoint);
    const Origin origin = originOf(url);
    if (environment_.offline)
        fail(Failure::Unreachable, "Dray is in offline mode. Unset HF_HUB_OFFLINE to reach the Hub.");
    if (origin.scheme != "https" && (origin.scheme != "http" || hub.scheme != "http")) {
        fail(Failure::BadReply, "Refusing to download from {} over {}, which is not secure.", origin.host,
             origin.scheme);
    }
    if (std::ranges::any_of(request_.token, isControl)) {
        fail(Failure::NeedsToken,
             "The Hugging Face token has a line break or control character in it. Enter it again.");
    }
    host_ = origin.host;
    response_ = {.url = url, .fromHub = origin == hub};
    connected_ = false;
    handle_ = {curl_easy_init(), [connections = connections_](CURL* handle) {
                   curl_multi_remove_handle(connections.get(), handle);
                   curl_easy_cleanup(handle);
               }};
    configure();
    curl_multi_add_handle(connections_.get(), handle_.get());
}

// Exceptions cannot pass through libcurl.
template <void (Exchange::*Take)(std::string_view)>
size_t Exchange::receive(char* bytes, size_t /*unit*/, size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
        (exchange.*Take)({bytes, count});
    } catch (...) {
        exchange.error_ = std::current_exception();
        return count + 1;
    }
    exchange.silence_ = {};
    return count;
}

void Exchange::configure() {
    static_assert(sizeof(errorText_) >= CURL_ERROR_SIZE);
    const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); };
    set(CURLOPT_URL, response_.url.c_str());
    set(CURLOPT_PRIVATE, this);
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});  // HTTP/2 would put all ranges on one connection
    set(CURLOPT_USERAGENT, "dray");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // or a stop would wait for a name look-up
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_BUFFERSIZE, kBufferBytes);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_ERRORBUFFER, errorText_.data());
    set(CURLOPT_PREREQFUNCTION, &noteConnection);
    set(CURLOPT_PREREQDATA, &connected_);
    set(CURLOPT_HEADERFUNCTION, &receive<&Exchange::takeHeader>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &receive<&Exchange::takeBody>);
    set(CURLOPT_WRITEDATA, this);
    if (!request_.range.empty()) set(CURLOPT_RANGE, request_.range.c_str());
    if (!environment_.certificates.empty()) {
        set(CURLOPT_CAINFO, environment_.certificates.c_str());
        set(CURLOPT_PROXY_CAINFO, environment_.certificates.c_str());
    }
    if (response_.fromHub && !request_.token.empty()) {
        set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        set(CURLOPT_XOAUTH2_BEARER, request_.token.c_str());
    }
}

void Exchange::takeHeader(std::string_view line) {
    if (line.starts_with("HTTP/")) {
        response_.status = static_cast<long>(leadingNumber(after(line, " ")).value_or(0));
        response_.headers.clear();
    } else if (response_.headers.size() < 1000) {
        response_.headers[upperCase(line.substr(0, line.find(':')))] = trimmed(after(line, ":"));
    }
}

void Exchange::takeBody(std::string_view bytes) {
    if (request_.sink && response_.succeeded()) return request_.sink(response_, bytes);
    if (response_.body.size() > kMaxBodyBytes) {
        fail(Failure::BadReply, "{} sent a reply that is far too long. A proxy may be in the way.", host_);
    }
    response_.body += bytes;
}

void Exchange::complete(int curlCode) {
    const char* location = nullptr;
    curl_easy_getinfo(handle_.get(), CURLINFO_REDIRECT_URL, &location);
    const std::string next = location != nullptr ? location : "";
    handle_.reset();
    if (error_) return;
    try {
        if (curlCode != CURLE_OK) failTransfer(static_cast<CURLcode>(curlCode), host_, connected_, errorText_.data());
        if (next.empty()) return;
        if (++redirects_ > kMaxRedirects) {
            fail(Failure::BadReply, "{} redirects without end. A proxy or a sign-in page may be in the way.", host_);
        }
        open(next);
    } catch (const Error&) {
        error_ = std::current_exception();
    }
}

void Exchange::listenedFor(Clock::duration duration) {
    silence_ += duration;
    if (!connected_ || silence_ <= environment_.stallLimit) return;
    error_ = std::make_exception_ptr(Error(Failure::Passing, fmt::format("The transfer from {} stalled.", host_)));
    handle_.reset();
}

std::string Exchange::describeSilence() const {
    if (response_.status == 0) return fmt::format("Waiting for {} to answer.", host_);
    return fmt::format("The transfer has stalled. Waiting for {}.", host_);
}

}  // namespace dray::hub
