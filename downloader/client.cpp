#include "downloader/client.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "downloader/text.h"

namespace dray::hub {
namespace {

using nlohmann::json;

constexpr int kMaxPages = 200;
constexpr uint64_t kMaxWaitSeconds = 600;
constexpr uint64_t kMaxFileBytes = uint64_t{1} << 44;
constexpr size_t kMaxQuoteLength = 300;

// Null where there is no such member. It never copies, so deep nesting cannot exhaust the stack.
const json& member(const json& object, const char* key) {
    static const json none;
    return object.is_object() && object.contains(key) ? object[key] : none;
}

std::string textOf(const json& value) { return value.is_string() ? value.get<std::string>() : std::string(); }

json bodyOf(const Response& response) { return json::parse(response.body, nullptr, /*allow_exceptions=*/false); }

[[noreturn]] void failNotTheHub(const std::string& endpoint) {
    fail(Failure::BadReply,
         "{} did not answer as the Hugging Face Hub does. A proxy or a network's sign-in page may be in the way.",
         endpoint);
}

void addFile(const json& entry, std::vector<RepositoryFile>& files) {
    const std::string path = textOf(member(entry, "path"));
    const json& size = member(entry, "size");
    if (textOf(member(entry, "type")) != "file" || !isSafePath(path)) return;
    if (!size.is_number_unsigned() || size.get<uint64_t>() > kMaxFileBytes) return;
    // For a large file, git's own hash covers only the pointer. A gated repository masks its hashes.
    const json& large = member(entry, "lfs");
    const std::string hash = textOf(member(large.is_null() ? entry : large, "oid"));
    files.push_back({path, size.get<uint64_t>(), isHex(hash, large.is_null() ? 40 : 64) ? hash : std::string()});
}

std::string messageOf(const Response& response) {
    std::string message = response.header("X-Error-Message");
    if (message.empty()) message = textOf(member(bodyOf(response), "error"));
    return message.substr(0, kMaxQuoteLength);
}

std::chrono::seconds waitAskedBy(const Response& response) {
    const std::string limit = response.header("RateLimit");
    const bool spent = leadingNumber(after(limit, ";r=")) == 0;
    const uint64_t seconds = spent ? leadingNumber(after(limit, ";t=")).value_or(0) + 1
                                   : leadingNumber(response.header("Retry-After")).value_or(0);
    return std::chrono::seconds(std::min(seconds, kMaxWaitSeconds));
}

// Where in the file a response's body begins. A server that ignores the range sends it all.
uint64_t startOfBody(const Response& response, const RepositoryFile& file, uint64_t asked) {
    const bool partial = response.status == 206;
    const std::string range = response.header("Content-Range");
    const auto start = partial ? leadingNumber(after(range, "bytes ")) : 0;
    const auto size = leadingNumber(partial ? std::string(after(range, "/")) : response.header("Content-Length"));
    if (!start || *start > asked || size.value_or(file.size) != file.size) {
        fail(Failure::BadReply, "The server sent something other than {}. A proxy or a sign-in page may be in the way.",
             file.path);
    }
    return *start;
}

}  // namespace

std::string nextPage(const Response& response) {
    const std::string links = response.header("Link");
    const size_t relation = links.find("rel=\"next\"");
    const size_t open = links.rfind('<', relation);
    if (relation == std::string::npos || open == std::string::npos) return {};
    return links.substr(open + 1, links.find('>', open) - open - 1);
}

Client::Client(const Environment& environment, ModelName name, Monitor& monitor)
    : environment_(environment), name_(std::move(name)), monitor_(monitor), http_(environment, monitor) {}

Listing Client::list() {
    const std::string api = fmt::format("{}/api/models/{}", environment_.endpoint, name_.repository);
    Listing listing;
    const Response info = get(api + "/revision/" + encodeForUrl(name_.revision));
    listing.info = info.body;
    listing.commit = textOf(member(bodyOf(info), "sha"));
    if (!isHex(listing.commit, 40)) failNotTheHub(environment_.endpoint);

    std::string url = fmt::format("{}/tree/{}?recursive=true", api, listing.commit);
    for (int page = 0; !url.empty(); ++page) {
        if (page == kMaxPages) fail(Failure::BadReply, "{} has too many files to list.", name_.repository);
        const Response response = get(url);
        const json entries = bodyOf(response);
        if (!entries.is_array()) failNotTheHub(environment_.endpoint);
        for (const json& entry : entries) addFile(entry, listing.files);
        url = nextPage(response);
    }
    return listing;
}

// Each range goes by way of the Hub, so no signed link is held long enough to expire.
void Client::fetch(const std::string& commit, const RepositoryFile& file, uint64_t offset,
                   const std::function<void(std::string_view)>& sink) {
    const std::string url = fmt::format("{}/{}/resolve/{}/{}", environment_.endpoint, name_.repository, commit,
                                        encodeForUrl(file.path, "/"));
    while (offset < file.size) {
        const uint64_t asked = offset;
        std::optional<uint64_t> position;
        const auto take = [&](const Response& response, std::string_view bytes) {
            if (!position) position = startOfBody(response, file, asked);
            if (bytes.size() > file.size - *position)
                fail(Failure::BadReply, "{} is longer than the Hub listed it.", file.path);
            const uint64_t known = std::min<uint64_t>(offset - *position, bytes.size());
            *position += bytes.size();
            if (known == bytes.size()) return;
            sink(bytes.substr(known));
            offset = *position;
            failures_ = 0;
        };
        try {
            const uint64_t last = std::min(offset + environment_.rangeBytes, file.size) - 1;
            send({.url = url, .range = fmt::format("{}-{}", offset, last), .sink = take});
            if (offset == asked) fail(Failure::Passing, "The server sent none of {}.", file.path);
        } catch (const Error& error) {
            recoverFrom(error);
        }
    }
}

std::string Client::read(const std::string& commit, const RepositoryFile& file, uint64_t offset, uint64_t length) {
    struct Enough {};
    std::string part;
    try {
        fetch(commit, file, offset, [&](std::string_view bytes) {
            part += bytes.substr(0, length - part.size());
            if (part.size() == length) throw Enough();
        });
    } catch (const Enough&) {
        return part;
    }
    return part;
}

Response Client::send(Request request) {
    if (!tokenRefused_) request.token = environment_.token;
    Response response = http_.get(request);
    everAnswered_ = true;
    // An expired token must not stand in the way of a public model.
    if (response.status == 401 && !request.token.empty() && messageOf(response).starts_with("Invalid credentials")) {
        tokenRefused_ = true;
        request.token.clear();
        response = http_.get(request);
    }
    if (!response.succeeded()) explain(response);
    return response;
}

Response Client::get(const std::string& url) {
    for (failures_ = 0;;) {
        try {
            return send({.url = url});
        } catch (const Error& error) {
            recoverFrom(error);
        }
    }
}

void Client::explain(const Response& response) {
    const long status = response.status;
    const std::string code = response.header("X-Error-Code");
    const std::string said = messageOf(response);
    const std::string answer = fmt::format("HTTP {}{}{}", status, said.empty() ? "" : ": ", said);
    const std::string& endpoint = environment_.endpoint;
    const std::string& repository = name_.repository;

    if (status == 429) {
        askedToWait_ = waitAskedBy(response);
        fail(Failure::Passing, "The Hub is limiting requests from this address; a token in HF_TOKEN raises the limit.");
    }
    if (status == 408 || status >= 500 || !response.fromHub) fail(Failure::Passing, "The server failed ({}).", answer);
    if (tokenRefused_ && (status == 401 || status == 403)) {
        fail(Failure::NoAccess,
             "The Hub refused your token, and {} is not public. Make a new one at {}/settings/tokens.", repository,
             endpoint);
    }
    if (code == "GatedRepo" && environment_.token.empty()) {
        fail(Failure::NeedsToken,
             "{} is gated and needs a token. Make one at {}/settings/tokens and put it in HF_TOKEN.", repository,
             endpoint);
    }
    if (code == "GatedRepo") {
        fail(Failure::NeedsConsent, "{0} is gated: accept the terms at {1}/{0}, and try again once access is granted.",
             repository, endpoint);
    }
    if (code == "RevisionNotFound") fail(Failure::NotFound, "{} has no revision {}.", repository, name_.revision);
    if (code == "EntryNotFound")
        fail(Failure::NotFound, "A file of {} has just gone from the Hub. Try again.", repository);
    if (code == "RepoNotFound" || status == 401 || status == 404) {
        fail(Failure::NotFound,
             "The Hub has no model {}, or it is private. Check the name; a private model needs a token in HF_TOKEN.",
             repository);
    }
    fail(Failure::NoAccess, "The Hub refused to give {0} ({1}). Check the name, and its page at {2}/{0}.", repository,
         answer, endpoint);
}

void Client::recoverFrom(const Error& error) {
    // With no network at all, the user should hear at once. One that drops out may come back.
    const bool passing =
        error.failure() == Failure::Passing || (error.failure() == Failure::Unreachable && everAnswered_);
    if (!passing) throw error;
    if (failures_ == environment_.retries)
        fail(error.failure(), "{} Try again later: the download will resume.", error.what());
    const std::chrono::milliseconds backOff = environment_.firstRetryDelay * (1 << std::min(failures_++, 3));
    const auto pause = std::max<std::chrono::milliseconds>(backOff, std::exchange(askedToWait_, {}));
    monitor_.setDelay(
        fmt::format("{} Trying again in {} s.", error.what(), std::chrono::ceil<std::chrono::seconds>(pause).count()));
    monitor_.report();
    monitor_.wait(pause);
}

}  // namespace dray::hub
