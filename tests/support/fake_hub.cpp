#include "tests/support/fake_hub.h"

#include <httplib.h>
#include <openssl/evp.h>

#include <QByteArray>
#include <utility>

#include "tests/support/fake_hub_api.h"

namespace dray::test {
namespace {

using httplib::Request;
using httplib::Response;
using namespace std::chrono_literals;

constexpr size_t kSlowPieceBytes = 16 << 10;
constexpr size_t kPieceBytes = 256 << 10;
constexpr size_t kThreads = 16;  // a kept connection holds one

std::string hashOf(const std::string& bytes, const EVP_MD* kind) {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned length = 0;
    EVP_Digest(bytes.data(), bytes.size(), digest.data(), &length, kind, nullptr);
    return QByteArray(reinterpret_cast<const char*>(digest.data()), length).toHex().toStdString();
}

void refuse(Response& response, int status, const std::string& header, const std::string& value) {
    response.status = status;
    response.set_header(header, value);
}

// A server on a port of its own, which hands every request to one function.
class Listener {
public:
    Listener(const FakeHub::Identity& identity, const httplib::Server::Handler& handler)
        : secure_(!identity.key.empty()),
          server_(secure_ ? std::make_unique<httplib::SSLServer>(identity.certificate.c_str(), identity.key.c_str())
                          : std::make_unique<httplib::Server>()) {
        server_->Get(".*", handler);
        server_->set_tcp_nodelay(true);
        server_->set_keep_alive_max_count(1000);
        server_->set_write_timeout(60s);
        server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
        port_ = server_->bind_to_any_port("127.0.0.1");
        if (port_ < 0) throw std::runtime_error("Cannot listen on loopback.");
        thread_ = std::jthread([this] { server_->listen_after_bind(); });
        while (!server_->is_running()) std::this_thread::sleep_for(1ms);
    }
    ~Listener() { server_->stop(); }
    std::string url() const { return (secure_ ? "https://127.0.0.1:" : "http://127.0.0.1:") + std::to_string(port_); }

private:
    bool secure_;
    std::unique_ptr<httplib::Server> server_;
    int port_ = 0;
    std::jthread thread_;
};

}  // namespace

class FakeHub::Site {
public:
    explicit Site(const Identity& identity)
        : content(identity, [this](const Request& request, Response& response) { answer(request, response, false); }),
          hub(identity, [this](const Request& request, Response& response) { answer(request, response, true); }) {}

    std::mutex mutex;
    Behaviour behaviour;
    std::atomic<int> behaviourChanges = 0;
    FakeRepositories repositories;
    std::map<std::string, std::shared_ptr<const FakeBlob>> blobs;
    std::vector<int> linkUses;  // by signature
    std::vector<Call> calls;
    uint64_t weightBytesSent = 0;
    Listener content;
    Listener hub;

private:
    void answer(const Request& request, Response& response, bool toHub) {
        const std::scoped_lock lock(mutex);
        const std::string authorization = request.get_header_value("Authorization");
        std::string query;
        for (const auto& [key, value] : request.params)
            query.append(query.empty() ? "" : "&").append(key).append("=").append(value);
        calls.push_back(
            {request.path, request.get_header_value("Range"), authorization, toHub, query, request.remote_port});
        // The library would apply ranges by itself, and always correctly.
        const httplib::Ranges ranges = std::exchange(const_cast<Request&>(request).ranges, {});

        if (!behaviour.portalPage.empty()) return response.set_content(behaviour.portalPage, "text/html");
        if (behaviour.down) return refuse(response, 503, "X-Error-Message", "Down for now");
        if (!toHub && !request.path.starts_with("/api/")) return answerSignedLink(request, ranges, response);
        if (authorization == "Bearer expired") {
            return refuse(response, 401, "X-Error-Message", "Invalid credentials in Authorization header");
        }
        if (request.path == "/api/models") {
            if (behaviour.refusesSearch) return refuse(response, 403, "X-Error-Message", "Forbidden");
            return sendPage(searchPage(repositories, behaviour.searchPageLength, request.params), request, response);
        }
        for (const auto& [name, repository] : repositories) {
            const bool api = request.path.starts_with("/api/models/");
            const std::string prefix = (api ? "/api/models/" : "/") + name;
            if (repository.commits.empty() || !(request.path + '/').starts_with(prefix + '/')) continue;
            return answerFor(name, request.path.substr(prefix.size()), request, ranges, response);
        }
        refuse(response, 401, "X-Error-Code", "RepoNotFound");
    }

    // `tail` is empty, or /ROUTE/REVISION[/PATH].
    void answerFor(const std::string& name, const std::string& tail, const Request& request,
                   const httplib::Ranges& ranges, Response& response) {
        std::istringstream parts(tail);
        std::string route, revision, path;
        std::getline(std::getline(std::getline(parts.ignore(), route, '/'), revision, '/'), path);
        const FakeRepository& repository = repositories.at(name);
        const auto commit = revision.empty() || revision == "main"
                                ? repository.commits.end() - 1
                                : std::ranges::find(repository.commits, revision, &FakeCommit::hash);
        if (commit == repository.commits.end()) return refuse(response, 404, "X-Error-Code", "RevisionNotFound");

        const std::string authorization = request.get_header_value("Authorization");
        const bool gated = repository.details.gated || !behaviour.acceptedToken.empty();
        const bool allowed = !gated || authorization == "Bearer " + behaviour.acceptedToken;
        if (route.empty() || route == "revision") {
            return sendPage(modelPage(name, repository.details, *commit, gated, request.params), request, response);
        }
        if (route == "tree") {
            return sendPage(treePage(*commit, !allowed, behaviour.listedSize, request.params), request, response);
        }
        // A gated model's card is public.
        if (!allowed && path != "README.md") {
            return refuse(response, authorization.empty() ? 401 : 403, "X-Error-Code", "GatedRepo");
        }
        response.set_header("X-Repo-Commit", commit->hash);
        if (route != "resolve" || !commit->files.contains(path)) {
            return refuse(response, 404, "X-Error-Code", "EntryNotFound");
        }
        const auto& blob = commit->files.at(path);
        blob->large && !behaviour.servesItself ? redirect(*blob, response) : send(blob, ranges, response);
    }

    void sendPage(const FakePage& page, const Request& request, Response& response) const {
        if (page.nextCursor) {
            httplib::Params query = request.params;
            query.erase("cursor");
            query.emplace("cursor", std::to_string(*page.nextCursor));
            const std::string next = (behaviour.pagesElsewhere ? content : hub).url() +
                                     httplib::append_query_params(request.path.c_str(), query);
            response.set_header("Link", "<" + next + ">; rel=\"next\"");
        }
        response.set_content(page.json, "application/json");
    }

    void redirect(const FakeBlob& blob, Response& response) {
        if (behaviour.refusals.empty()) {
            const std::string link = content.url() + "/" + blob.hash + "?signature=" + std::to_string(linkUses.size());
            linkUses.push_back(0);
            response.set_header("X-Linked-Etag", '"' + blob.hash + '"');
            response.set_header("X-Linked-Size", std::to_string(blob.bytes.size()));
            return response.set_redirect(behaviour.redirectTo.empty() ? link : behaviour.redirectTo);
        }
        response.status = behaviour.refusals.front();
        if (response.status == 429) response.set_header("RateLimit", "\"resolvers\";r=0;t=0");
        behaviour.refusals.erase(behaviour.refusals.begin());
    }

    void answerSignedLink(const Request& request, const httplib::Ranges& ranges, Response& response) {
        const int uses = ++linkUses.at(std::stoul(request.get_param_value("signature")));
        if (uses <= behaviour.linkUses.value_or(uses)) return send(blobs.at(request.path.substr(1)), ranges, response);
        response.status = 403;
        response.set_content("<Error>Request has expired</Error>", "text/xml");
    }

    void send(const std::shared_ptr<const FakeBlob>& blob, const httplib::Ranges& ranges, Response& response) {
        const size_t size = blob->bytes.size();
        size_t first = 0;
        size_t last = size - 1;
        response.status = 200;
        response.set_header("ETag", '"' + blob->hash + '"');
        if (size == 0) return;
        if (!ranges.empty() && !behaviour.ignoresRanges) {
            first = ranges[0].first;
            last = std::min<size_t>(ranges[0].second, last);
            if (first > last) return refuse(response, 416, "Content-Range", "bytes */" + std::to_string(size));
            response.status = 206;
            response.set_header("Content-Range", "bytes " + std::to_string(first) + '-' + std::to_string(last) + '/' +
                                                     std::to_string(size));
        }
        const auto provide = [this, blob, first, changes = behaviourChanges.load()](size_t offset, size_t length,
                                                                                    httplib::DataSink& sink) {
            if (blob->large) return sendWeights(*blob, first + offset, length, changes, sink);
            return sink.write(blob->bytes.data() + first + offset, length);
        };
        response.set_content_provider(last + 1 - first, "application/octet-stream", provide);
    }

    // A change of behaviour ends the transfers from before it, so one whose client has gone counts no more bytes.
    bool sendWeights(const FakeBlob& blob, size_t at, size_t length, int changes, httplib::DataSink& sink) {
        std::unique_lock lock(mutex);
        if (behaviourChanges != changes) return false;
        const Behaviour now = behaviour;
        length = std::min(length, now.bytesPerSecond > 0 ? kSlowPieceBytes : kPieceBytes);
        for (std::optional<uint64_t>* fault : {&behaviour.cutAt, &behaviour.stallAt}) {
            if (*fault > at) length = std::min(length, **fault - at);
            if (*fault == at) fault->reset();
        }
        const bool faulty = now.cutAt == at || now.stallAt == at;
        if (!faulty) weightBytesSent += length;
        lock.unlock();

        while (now.stallAt == at && behaviourChanges == changes) std::this_thread::sleep_for(5ms);
        if (faulty) return false;
        if (now.bytesPerSecond > 0) std::this_thread::sleep_for(1'000'000us * length / now.bytesPerSecond);
        if (!now.corrupts) return sink.write(blob.bytes.data() + at, length);
        std::string piece = blob.bytes.substr(at, length);
        piece[0] ^= 1;
        return sink.write(piece.data(), piece.size());
    }
};

FakeHub::FakeHub(const Identity& identity) : site_(std::make_unique<Site>(identity)) {}

FakeHub::FakeHub() : FakeHub(Identity()) {}

FakeHub::~FakeHub() { behave({}); }

std::string FakeHub::url() const { return site_->hub.url(); }

void FakeHub::use(const std::filesystem::path& home) const {
    for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN",
                             "HF_TOKEN_PATH", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}) {
        qunsetenv(name);
    }
    qputenv("HF_ENDPOINT", url().c_str());
    qputenv("HF_HOME", home.c_str());
    qputenv("HF_HUB_DOWNLOAD_TIMEOUT", "3600");  // a stall lasts until the test ends it
    qputenv("no_proxy", "127.0.0.1");
}

std::string FakeHub::publish(const std::string& repository, Files files) {
    const std::scoped_lock lock(site_->mutex);
    std::vector<FakeCommit>& commits = site_->repositories[repository].commits;
    FakeCommit commit{.hash = hashOf(repository + (commits.empty() ? "" : commits.back().hash), EVP_sha1())};
    for (auto& [path, bytes] : files) {
        const bool large = path.find(".gguf") != std::string::npos || path.ends_with(".safetensors");
        const std::string hash = large ? hashOf(bytes, EVP_sha256())
                                       : hashOf("blob " + std::to_string(bytes.size()) + '\0' + bytes, EVP_sha1());
        site_->blobs[hash] = commit.files[path] = std::make_shared<FakeBlob>(FakeBlob{std::move(bytes), large, hash});
    }
    commits.push_back(commit);
    return commit.hash;
}

std::string FakeHub::publishFolder(const std::string& repository, const std::filesystem::path& folder) {
    Files files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (!entry.is_regular_file()) continue;
        std::string& bytes = files[entry.path().lexically_relative(folder).string()];
        bytes.resize(entry.file_size());
        std::ifstream(entry.path(), std::ios::binary).read(bytes.data(), std::ssize(bytes));
    }
    return publish(repository, std::move(files));
}

void FakeHub::describe(const std::string& repository, const Details& details) {
    const std::scoped_lock lock(site_->mutex);
    site_->repositories[repository].details = details;
}

void FakeHub::behave(const Behaviour& behaviour) {
    const std::scoped_lock lock(site_->mutex);
    site_->behaviour = behaviour;
    ++site_->behaviourChanges;
}

std::vector<FakeHub::Call> FakeHub::calls() const {
    const std::scoped_lock lock(site_->mutex);
    return site_->calls;
}

uint64_t FakeHub::weightBytesSent() const {
    const std::scoped_lock lock(site_->mutex);
    return site_->weightBytesSent;
}

std::string FakeHub::deadUrl() {
    return Listener({}, [](const Request&, Response&) {}).url();
}

}  // namespace dray::test
