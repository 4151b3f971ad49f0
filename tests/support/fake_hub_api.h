#pragma once

#include "tests/support/fake_hub.h"

// What the stand-in for the Hub holds, and the JSON that it answers with.
namespace dray::test {

struct FakeBlob {
    std::string bytes;
    bool large = false;
    std::string hash;
};

struct FakeCommit {
    std::string hash;
    std::map<std::string, std::shared_ptr<const FakeBlob>> files;
};

struct FakeRepository {
    FakeHub::Details details;
    std::vector<FakeCommit> commits;  // the last is main
};

struct FakePage {
    std::string json;
    std::optional<size_t> nextCursor;
};

using FakeRepositories = std::map<std::string, FakeRepository>;
using FakeQuery = std::multimap<std::string, std::string>;

FakePage searchPage(const FakeRepositories& repositories, size_t length, const FakeQuery& query);
FakePage modelPage(const std::string& name, const FakeHub::Details& details, const FakeCommit& commit, bool gated,
                   const FakeQuery& query);
FakePage treePage(const FakeCommit& commit, bool masked, std::optional<uint64_t> listedSize, const FakeQuery& query);

}  // namespace dray::test
