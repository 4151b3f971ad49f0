#include <algorithm>
#include <array>
#include <bit>

#include "inference/core/error.h"
#include "inference/core/units.h"
#include "inference/formats/container_file.h"
#include "inference/platform/file.h"

namespace dray {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kMaxKeys = 1 << 16;
constexpr uint64_t kMaxTensors = 1 << 20;
constexpr uint64_t kMaxListEntries = 1 << 23;  // of all lists together
constexpr uint64_t kMaxNameBytes = 1 << 16;
constexpr uint64_t kMaxHeaderBytes = 256 * kMiB;
constexpr uint64_t kWindowBytes = 32 << 10;  // small, because a file may be far away
constexpr uint32_t kMaxRank = 4;
constexpr uint32_t kFirstIkFormat = 97;
constexpr auto kVocabularyKeys = std::to_array<std::string_view>(
    {"tokenizer.ggml.tokens", "tokenizer.ggml.scores", "tokenizer.ggml.token_type", "tokenizer.ggml.merges"});

enum class Tag : uint32_t { U8, I8, U16, I16, U32, I32, F32, Bool, Text, List, U64, I64, F64 };

class HeaderReader {
public:
    explicit HeaderReader(const File& file) : file_(file) {}

    uint64_t position() const { return position_; }

    template <typename T>
    T read() {
        T value{};
        take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
        return value;
    }

    uint64_t count(std::string_view what, uint64_t limit) {
        const auto number = read<uint64_t>();
        if (number > limit) damaged(fmt::format("it claims {} {}, and the limit is {}", number, what, limit));
        return number;
    }

    std::string name() { return std::string(take(count("bytes in a name", kMaxNameBytes))); }

    Metadata::Value value(const std::string& key) {
        const auto tag = read<Tag>();
        if (tag == Tag::Text) return text();
        if (tag == Tag::Bool) return read<uint8_t>() != 0;
        if (isReal(tag)) return real(tag);
        if (tag != Tag::List) return whole(tag, key);

        const auto element = read<Tag>();
        const uint64_t length = count("entries in " + key, listEntriesLeft_);
        listEntriesLeft_ -= length;
        if (element == Tag::Text) return list(length, [&] { return text(); });
        if (isReal(element)) return list(length, [&] { return real(element); });
        return list(length, [&] { return whole(element, key); });
    }

    [[noreturn]] void damaged(const std::string& how) const {
        fail(Fault::BadFile, "{} is damaged: {}. Download it again.", file_.path().string(), how);
    }

private:
    static bool isReal(Tag tag) { return tag == Tag::F32 || tag == Tag::F64; }
    double real(Tag tag) { return tag == Tag::F32 ? read<float>() : read<double>(); }
    std::string text() { return std::string(take(count("bytes in a text", kMaxHeaderBytes))); }

    int64_t whole(Tag tag, const std::string& key) {
        switch (tag) {
            case Tag::Bool:
            case Tag::U8: return read<uint8_t>();
            case Tag::I8: return read<int8_t>();
            case Tag::U16: return read<uint16_t>();
            case Tag::I16: return read<int16_t>();
            case Tag::U32: return read<uint32_t>();
            case Tag::I32: return read<int32_t>();
            case Tag::U64:
            case Tag::I64: return read<int64_t>();
            default: damaged(fmt::format("key {} has the unknown value type {}", key, static_cast<uint32_t>(tag)));
        }
    }

    template <typename Next>
    auto list(uint64_t length, Next next) -> std::vector<decltype(next())> {
        require(length);
        std::vector<decltype(next())> values;
        values.reserve(length);
        while (values.size() < length) values.push_back(next());
        return values;
    }

    void require(uint64_t bytes) const {
        if (bytes > file_.size() - position_) {
            fail(Fault::BadFile, "{} is truncated: it ends inside its header, after {}. Download it again.",
                 file_.path().string(), describeBytes(file_.size()));
        }
        if (position_ + bytes > kMaxHeaderBytes) damaged("its header is over " + describeBytes(kMaxHeaderBytes));
    }

    std::string_view take(uint64_t bytes) {
        if (position_ + bytes > windowStart_ + window_.size()) {
            require(bytes);
            windowStart_ = position_;
            window_ = file_.readText(position_, std::max(bytes, kWindowBytes));
        }
        position_ += bytes;
        return std::string_view(window_).substr(position_ - bytes - windowStart_, bytes);
    }

    const File& file_;
    std::string window_;
    uint64_t windowStart_ = 0;
    uint64_t position_ = 0;
    uint64_t listEntriesLeft_ = kMaxListEntries;
};

void checkVersion(uint32_t version, const File& file) {
    if (version == 2 || version == 3) return;
    if (version != 0 && (version & 0xFFFF) == 0) {
        fail(Fault::Unsupported, "{} was written for big-endian machines. Use the ordinary file.",
             file.path().string());
    }
    fail(Fault::Unsupported, "{} is GGUF version {}; Dray reads versions 2 and 3.", file.path().string(), version);
}

void readKeys(HeaderReader& reader, uint64_t count, ContainerFile& result) {
    uint64_t runStart = reader.position();
    for (uint64_t i = 0; i < count; ++i) {
        const std::string key = reader.name();
        result.metadata.set(key, reader.value(key));
        if (std::ranges::count(kVocabularyKeys, key) == 0) runStart = reader.position();
        const uint64_t run = reader.position() - runStart;
        if (run > result.vocabulary.bytes) result.vocabulary = {runStart, run};
    }
}

Weight readTensorRecord(HeaderReader& reader, const File& file) {
    Weight weight{.name = reader.name()};
    const auto rank = reader.read<uint32_t>();
    if (rank > kMaxRank) reader.damaged(fmt::format("tensor {} claims {} dimensions", weight.name, rank));
    for (uint32_t axis = 0; axis < rank; ++axis) weight.shape.push_back(reader.read<int64_t>());
    const auto id = reader.read<uint32_t>();
    const auto format = formatWithId(id);
    if (!format) {
        fail(Fault::Unsupported, "Tensor {} in {} has the unknown weight type {}{}. Choose another quantisation.",
             weight.name, file.path().string(), id,
             id >= kFirstIkFormat ? " (types from 97 up belong to ik_llama.cpp)" : "");
    }
    weight.format = *format;
    return weight;
}

}  // namespace

ContainerFile readGguf(const std::filesystem::path& path) { return readGguf(std::make_shared<const File>(path)); }

ContainerFile readGguf(const std::shared_ptr<const File>& file) {
    if (file->readText(0, 4) != "GGUF") refuseForeign(*file, "GGUF");
    HeaderReader reader(*file);
    reader.read<uint32_t>();
    checkVersion(reader.read<uint32_t>(), *file);
    const uint64_t tensorCount = reader.count("tensors", kMaxTensors);
    const uint64_t keyCount = reader.count("keys", kMaxKeys);

    ContainerFile result{.path = file->path(), .bytes = file->size()};
    readKeys(reader, keyCount, result);
    std::vector<uint64_t> offsets;
    for (uint64_t i = 0; i < tensorCount; ++i) {
        result.weights.push_back(readTensorRecord(reader, *file));
        offsets.push_back(reader.read<uint64_t>());
    }

    const int64_t alignment = result.metadata.integer("general.alignment").value_or(32);
    if (alignment < 1 || alignment > (1 << 30)) reader.damaged(fmt::format("its alignment is {}", alignment));
    const uint64_t dataStart = roundUp(static_cast<int64_t>(reader.position()), alignment);
    for (uint64_t i = 0; i < tensorCount; ++i) locate(result.weights[i], file, dataStart, offsets[i]);
    refuseIfCutShort(*file, result.weights);
    return result;
}

}  // namespace dray
