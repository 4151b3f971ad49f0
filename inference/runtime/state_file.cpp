#include "inference/runtime/state_file.h"

#include <xxhash.h>

#include <array>
#include <fstream>

namespace dray {
namespace {

// Raise it when the records change, or what any model keeps in its caches.
constexpr uint64_t kStateVersion = 1;
// The end of the last reply, and its start, where a prompt without its reasoning parts from it.
constexpr size_t kSavedCopies = 2;
constexpr size_t kSlots = CacheLayout::kPageSlots;

// A record is this, the caches' bytes, and a checksum.
struct RecordHead {
    uint64_t chain = 0;      // a hash of this head and all pages' heads before it
    int32_t slots = 0;       // of a page
    int32_t copyLength = 0;  // of a checkpoint
    std::array<std::array<int32_t, 4>, kSlots> tokensAndPlaces{};

    uint64_t hashAfter(uint64_t earlier) const {
        RecordHead head = *this;
        head.chain = earlier;
        return XXH3_64bits(&head, sizeof head);
    }
    bool operator==(const RecordHead&) const = default;
};

constexpr uint64_t recordBytes(uint64_t payload) { return sizeof(RecordHead) + payload + sizeof(uint64_t); }

uint64_t checksumOf(const RecordHead& head, std::span<const std::byte> payload) {
    return XXH3_64bits_withSeed(payload.data(), payload.size(), head.chain);
}

RecordHead headOfPage(std::span<const Token> tokens, std::span<const TokenPlace> places, size_t page, uint64_t chain) {
    RecordHead head;
    for (size_t at = page * kSlots; at < std::min(tokens.size(), (page + 1) * kSlots); ++at) {
        head.tokensAndPlaces[head.slots++] = {tokens[at], places[at].position, places[at].row, places[at].column};
    }
    head.chain = head.hashAfter(chain);
    return head;
}

bool readBytes(std::istream& file, void* target, size_t bytes) {
    return file.read(static_cast<char*>(target), static_cast<std::streamsize>(bytes)).good();
}

bool readPayload(std::istream& file, const RecordHead& head, std::span<std::byte> payload) {
    uint64_t checksum = 0;
    return readBytes(file, payload.data(), payload.size()) && readBytes(file, &checksum, sizeof checksum) &&
           checksum == checksumOf(head, payload);
}

void writeRecord(std::ostream& file, const RecordHead& head, std::span<const std::byte> payload) {
    const uint64_t checksum = checksumOf(head, payload);
    file.write(reinterpret_cast<const char*>(&head), sizeof head);
    file.write(reinterpret_cast<const char*>(payload.data()), std::ssize(payload));
    file.write(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

}  // namespace

StateFile::StateFile(std::string_view modelIdentity, std::span<const CacheBinding> caches, int context)
    : context_(context) {
    std::string description(modelIdentity);
    for (const CacheBinding& cache : caches) {
        const CacheLayout& layout = cache.layout;
        const bool forgets = layout.forgetsWithin(context);
        description += fmt::format("{} {} {} {} {}\n", infoOf(layout.format).name, layout.heads, layout.width,
                                   layout.window, forgets);
        (forgets ? copyBytes_ : pageBytes_) += forgets ? layout.checkpointBytes() : layout.pageBytes();
        if (!forgets) paged_.push_back(&cache);
    }
    fingerprint_ = XXH3_64bits_withSeed(description.data(), description.size(), kStateVersion);
}

uint64_t StateFile::bytesFor(size_t tokens) const {
    return (tokens + kSlots - 1) / kSlots * recordBytes(pageBytes_) +
           (copyBytes_ > 0 ? kSavedCopies * recordBytes(copyBytes_) : 0);
}

template <typename Move>
void StateFile::forEachCache(size_t page, std::span<std::byte> record, const Move& move) const {
    for (const CacheBinding* cache : paged_) {
        const size_t bytes = cache->layout.pageBytes();
        move(*cache->buffer, page * bytes, record.first(bytes));
        record = record.subspan(bytes);
    }
}

void StateFile::write(const std::filesystem::path& path, std::span<const Token> tokens,
                      std::span<const TokenPlace> places, const Checkpoints& checkpoints, uint64_t mostBytes) const {
    const uint64_t each = recordBytes(pageBytes_);
    // Without its checkpoints, a sequence that needs them has no use for pages.
    const bool whole = bytesFor(tokens.size()) <= mostBytes;
    const size_t pages = whole ? (tokens.size() + kSlots - 1) / kSlots : (copyBytes_ > 0 ? 0 : mostBytes / each);

    std::error_code error;
    const uint64_t size = std::filesystem::exists(path, error) ? std::filesystem::file_size(path, error) : 0;
    uint64_t chain = fingerprint_;
    size_t page = 0;
    for (std::ifstream old(path, std::ios::binary); page < std::min(pages, size / each); ++page) {
        RecordHead head;
        old.seekg(static_cast<std::streamoff>(page * each));
        if (!readBytes(old, &head, sizeof head) || head != headOfPage(tokens, places, page, chain)) break;
        chain = head.chain;
    }
    if (size > 0) std::filesystem::resize_file(path, page * each, error);

    std::ofstream file(path, std::ios::binary | std::ios::app);
    std::vector<std::byte> payload(pageBytes_);
    for (; page < pages && file && !error; ++page) {
        const RecordHead head = headOfPage(tokens, places, page, chain);
        chain = head.chain;
        forEachCache(page, payload, [](const Buffer& buffer, uint64_t offset, std::span<std::byte> part) {
            buffer.read(offset, part);
        });
        writeRecord(file, head, payload);
    }
    const std::deque<Checkpoints::Copy>& copies = checkpoints.copies();
    for (size_t index = copies.size() - std::min(copies.size(), kSavedCopies); whole && index < copies.size();
         ++index) {
        RecordHead head{.copyLength = copies[index].length};
        head.chain = head.hashAfter(chain);
        writeRecord(file, head, {copies[index].bytes.data(), copyBytes_});
    }
    if (error || !file.flush()) fail(Fault::Io, "Cannot write {}.", path.string());
}

StateFile::Contents StateFile::read(const std::filesystem::path& path, const std::stop_token& stop) const {
    Contents contents;
    std::ifstream file(path, std::ios::binary);
    std::vector<std::byte> payload(pageBytes_);
    uint64_t chain = fingerprint_;
    uint64_t sound = 0;
    for (RecordHead head; readBytes(file, &head, sizeof head) && head.chain == head.hashAfter(chain);) {
        if (stop.stop_requested()) return contents;
        const auto held = static_cast<int>(contents.tokens.size());
        if (head.slots == 0) {
            const int last = contents.copies.empty() ? 0 : contents.copies.back().length;
            if (head.copyLength <= last || head.copyLength > held || contents.copies.size() == kSavedCopies) break;
            Checkpoints::Copy copy{head.copyLength, Pages(copyBytes_)};
            if (!readPayload(file, head, {copy.bytes.data(), copyBytes_})) break;
            contents.copies.push_back(std::move(copy));
            sound += recordBytes(copyBytes_);
            continue;
        }
        if (held == context_) return contents;
        if (head.slots < 0 || std::cmp_greater(head.slots, kSlots) || held % kSlots != 0) break;
        if (!readPayload(file, head, payload)) break;
        for (int slot = 0; slot < std::min(head.slots, context_ - held); ++slot) {
            const auto& [token, position, row, column] = head.tokensAndPlaces[slot];
            contents.tokens.push_back(token);
            contents.places.push_back({position, row, column});
        }
        forEachCache(held / kSlots, payload,
                     [](Buffer& buffer, uint64_t offset, std::span<std::byte> part) { buffer.write(offset, part); });
        if (held + head.slots > context_) return contents;
        chain = head.chain;
        sound += recordBytes(pageBytes_);
    }
    std::error_code absent;
    std::filesystem::resize_file(path, sound, absent);
    return contents;
}

}  // namespace dray
