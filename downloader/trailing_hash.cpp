#include "downloader/trailing_hash.h"

#include <openssl/evp.h>

#include <array>
#include <utility>
#include <vector>

#include "downloader/error.h"

namespace dray::hub {
namespace {

constexpr size_t kReadBytes = 256 << 10;  // stays in the processor's cache

}  // namespace

TrailingHash::TrailingHash(const DiskFile& disk, const RepositoryFile& file) {
    std::packaged_task<std::string(std::stop_token)> task(
        [this, &disk, &file](const std::stop_token& stop) { return compute(disk, file, stop); });
    result_ = task.get_future();
    thread_ = std::jthread(std::move(task));
}

void TrailingHash::allow(uint64_t end) {
    if (isReady(result_)) result_.get();
    const std::scoped_lock lock(mutex_);
    if (std::exchange(allowed_, end) != end) more_.notify_one();
}

uint64_t TrailingHash::awaitMore(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    more_.wait(lock, stop, [this] { return allowed_ > position_; });
    if (stop.stop_requested()) throw Error(Failure::Stopped, "Stopped.");
    return allowed_ - position_;
}

std::string TrailingHash::compute(const DiskFile& disk, const RepositoryFile& file, const std::stop_token& stop) {
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    const bool git = file.hash.size() == 40;
    EVP_DigestInit_ex(hash.get(), git ? EVP_sha1() : EVP_sha256(), nullptr);
    if (git) {
        const std::string header = fmt::format("blob {}", file.size);
        EVP_DigestUpdate(hash.get(), header.c_str(), header.size() + 1);  // with its zero byte
    }

    std::vector<char> buffer(kReadBytes);
    while (position_ < file.size) {
        const size_t wanted = std::min<uint64_t>(awaitMore(stop), buffer.size());
        const size_t count = disk.read(position_, std::span(buffer).first(wanted));
        if (count == 0) fail(Failure::Disk, "Another program cut {} short during its download. Try again.", file.path);
        EVP_DigestUpdate(hash.get(), buffer.data(), count);
        position_ += count;
    }

    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned length = 0;
    EVP_DigestFinal_ex(hash.get(), digest.data(), &length);
    std::string hex;
    for (const unsigned char byte : std::span(digest).first(length)) hex += fmt::format("{:02x}", byte);
    return hex;
}

}  // namespace dray::hub
