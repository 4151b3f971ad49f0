#include "downloader/client.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "downloader/json_members.h"
#include "downloader/refusal.h"
#include "downloader/text.h"

namespace dray::hub {
namespace {

using nlohmann::json;

constexpr int kMaxPages = 200;
constexpr uint64_t kMaxFileBytes = uint64_t{1} << 44;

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
    : environment_(environment),
      name_(std::move(name)),
      monitor_(monitor),
      http_(environment, monitor),
      retries_(environment, monitor),
      token_(environment.token) {}

Listing Client::list(const std::string& commit) {
    const Response info = getInfo(commit);
    Listing listing{.commit = textOf(member(bodyOf(info), "sha")), .info = info.body};
    if (!isHex(listing.commit, 40)) failNotTheHub(environment_.endpoint);

    std::string url =
        fmt::format("{}/api/models/{}/tree/{}?recursive=true", environment_.endpoint, name_.repository, listing.commit);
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

Response Client::getInfo(const std::string& commit) {
    const std::string revisions = fmt::format("{}/api/models/{}/revision/", environment_.endpoint, name_.repository);
    if (!commit.empty()) {
        retries_.expectNetwork();  // an earlier attempt had one
        try {
            return get(revisions + encodeForUrl(commit));
        } catch (const Error& error) {
            if (error.failure() != Failure::NotFound) throw;
        }
    }
    return get(revisions + encodeForUrl(name_.revision));
}

Response Client::get(const std::string& url) {
    Response response;
    withRetries([&] { response = send({.url = url, .token = token_}); });
    return response;
}

std::string Client::read(const std::string& commit, const RepositoryFile& file, uint64_t offset, uint64_t length) {
    if (offset >= file.size || length == 0) return {};
    const Extent wanted{offset, offset + std::min(length, file.size - offset)};
    std::string part;
    const auto take = [&](const Response&, uint64_t at, std::string_view bytes) {
        const uint64_t next = wanted.begin + part.size();
        if (at + bytes.size() > next) part += bytes.substr(next - at, wanted.end - next);
        if (at + bytes.size() > wanted.end) fail(Failure::Passing, "The server sends more than was asked for.");
    };
    withRetries([&] {
        try {
            send(requestFor(urlOf(commit, file), file, {wanted.begin + part.size(), wanted.end}, take));
        } catch (const Error&) {
            if (part.size() < wanted.size()) throw;
        }
        if (part.size() < wanted.size()) fail(Failure::Passing, "The server sent too little of {}.", file.path);
    });
    return part;
}

std::string Client::urlOf(const std::string& commit, const RepositoryFile& file) const {
    return fmt::format("{}/{}/resolve/{}/{}", environment_.endpoint, name_.repository, commit,
                       encodeForUrl(file.path, "/"));
}

Request Client::requestFor(const std::string& url, const RepositoryFile& file, Extent extent, Sink sink) const {
    auto place = [&file, extent, sink = std::move(sink), position = std::optional<uint64_t>()](
                     const Response& response, std::string_view bytes) mutable {
        if (!position) position = startOfBody(response, file, extent.begin);
        if (bytes.size() > file.size - *position) {
            fail(Failure::BadReply, "{} is longer than the Hub listed it. A proxy may be in the way.", file.path);
        }
        sink(response, std::exchange(*position, *position + bytes.size()), bytes);
    };
    return {.url = url, .range = fmt::format("{}-{}", extent.begin, extent.end - 1), .token = token_, .sink = place};
}

void Client::requireSuccess(const Response& response) {
    retries_.expectNetwork();
    if (response.succeeded()) return;
    if (!token_.empty() && refusesToken(response)) {
        token_.clear();
        fail(Failure::Passing, "The Hub refused your token.");
    }
    if (response.status == 429) retries_.noteAskedWait(waitAskedBy(response));
    const TokenState unsent = environment_.token.empty() ? TokenState::None : TokenState::Refused;
    throw errorFor(response, environment_.endpoint, name_, token_.empty() ? unsent : TokenState::Sent);
}

Response Client::send(Request request) {
    Response response = http_.get(request);
    // An expired token must not stand in the way of a public model.
    if (!token_.empty() && refusesToken(response)) {
        request.token = token_ = "";
        response = http_.get(request);
    }
    requireSuccess(response);
    return response;
}

void Client::withRetries(const std::function<void()>& attempt) {
    for (;;) {
        try {
            attempt();
            return retries_.noteSuccess();
        } catch (const Error& error) {
            monitor_.wait(std::chrono::ceil<std::chrono::milliseconds>(retries_.schedule(error) - Clock::now()));
        }
    }
}

}  // namespace dray::hub
