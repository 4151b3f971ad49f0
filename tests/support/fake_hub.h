#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dray::test {

// A stand-in for the Hugging Face Hub on loopback (library `dray_fake_hub`). As on the real one, listings come in
// pages, and weights come by a redirect from another origin.
class FakeHub {
public:
    using Files = std::map<std::string, std::string>;  // paths and contents

    // Faults apply to weights. Those that name a byte happen once.
    struct Behaviour {
        std::optional<uint64_t> cutAt;
        std::optional<uint64_t> stallAt;  // falls silent until the behaviour is next set, or the hub ends
        bool ignoresRanges = false;
        bool corrupts = false;
        uint64_t bytesPerSecond = 0;         // for each connection; 0 is no limit
        std::vector<int> refusals;           // statuses for the next requests
        std::string redirectTo;              // in place of its own second origin
        std::optional<uint64_t> listedSize;  // in place of the true one

        std::string acceptedToken;  // if set, repositories are gated; the token "expired" is always refused
        std::string portalPage;     // if set, the answer to everything

        bool refusesSearch = false;   // with 403, as mirrors do
        size_t searchPageLength = 0;  // in place of the `limit` asked for
        bool pagesElsewhere = false;  // the link to the next page leads to its second origin
        bool servesItself = false;    // with no redirect, as mirrors do
        bool down = false;            // answers 503 to everything
        std::optional<int> linkUses;  // a signed link expires after so many requests
    };

    // What search and a model's page say of a repository. One that holds a GGUF file has the tag "gguf" too.
    struct Details {
        int64_t downloads = 0;
        int64_t likes = 0;
        int64_t trending = 0;
        int64_t parameters = 0;
        std::vector<std::string> tags;
        std::string licence;
        std::string task;  // such as "image-text-to-text"
        std::string updated = "2025-01-01T00:00:00.000Z";
        bool gated = false;  // it then takes only Behaviour::acceptedToken
    };

    // For HTTPS: PEM files.
    struct Identity {
        std::filesystem::path certificate;
        std::filesystem::path key;
    };

    struct Call {
        std::string path;
        std::string range;
        std::string authorization;
        bool toHub = true;
        std::string query;   // decoded, in the order of the keys, such as "filter=gguf&limit=20"
        int clientPort = 0;  // tells connections apart
    };

    explicit FakeHub(const Identity& identity);
    FakeHub();
    ~FakeHub();

    std::string url() const;
    // Points HF_ENDPOINT here and HF_HOME at `home`, for this process and its children, and clears the other variables.
    void use(const std::filesystem::path& home) const;

    // Each makes a new commit on main, and returns its hash.
    std::string publish(const std::string& repository, Files files);
    std::string publishFolder(const std::string& repository, const std::filesystem::path& folder);
    void describe(const std::string& repository, const Details& details);
    void behave(const Behaviour& behaviour);

    std::vector<Call> calls() const;
    uint64_t weightBytesSent() const;

    // A loopback address at which nothing listens any more.
    static std::string deadUrl();

private:
    class Site;
    std::unique_ptr<Site> site_;
};

}  // namespace dray::test
