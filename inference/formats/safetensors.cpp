#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "inference/core/error.h"
#include "inference/core/json.h"
#include "inference/core/units.h"
#include "inference/formats/container_file.h"
#include "inference/platform/file.h"

namespace dray {
namespace {

constexpr uint64_t kMaxJsonBytes = 100'000'000;  // the format's own limit
constexpr uint64_t kLengthBytes = 8;

// Integers are only ever bit patterns here, so their signedness does not matter.
constexpr auto kTypes = std::to_array<std::pair<std::string_view, Format>>({
    {"F32", Format::F32},
    {"F16", Format::F16},
    {"BF16", Format::BF16},
    {"F8_E4M3", Format::F8_E4M3},
    {"F64", Format::F64},
    {"BOOL", Format::I8},
    {"U8", Format::I8},
    {"I8", Format::I8},
    {"U16", Format::I16},
    {"I16", Format::I16},
    {"U32", Format::I32},
    {"I32", Format::I32},
    {"U64", Format::I64},
    {"I64", Format::I64},
});

bool isListOfCounts(const nlohmann::json& record, const char* key) {
    return record.contains(key) && record[key].is_array() &&
           std::ranges::all_of(record[key], [](const nlohmann::json& entry) { return entry.is_number_unsigned(); });
}

Weight readRecord(const std::string& name, const nlohmann::json& record, const std::shared_ptr<const File>& file,
                  uint64_t dataStart) {
    const std::string path = file->path().string();
    if (!isListOfCounts(record, "shape") || !isListOfCounts(record, "data_offsets") ||
        record["data_offsets"].size() != 2 || !record.contains("dtype") || !record["dtype"].is_string()) {
        fail(Fault::BadFile, "{} is damaged: the record of tensor {} is malformed. Download it again.", path, name);
    }
    const auto typeName = record["dtype"].get<std::string>();
    const auto* type = std::ranges::find_if(kTypes, [&](const auto& entry) { return entry.first == typeName; });
    if (type == kTypes.end()) {
        fail(Fault::Unsupported, "Tensor {} in {} has the unknown weight type {}.", name, path, typeName);
    }

    Weight weight{.name = name, .shape = record["shape"].get<std::vector<int64_t>>(), .format = type->second};
    std::ranges::reverse(weight.shape);
    const auto begin = record["data_offsets"][0].get<uint64_t>();
    locate(weight, file, dataStart, begin);
    if (record["data_offsets"][1].get<uint64_t>() != begin + weight.bytes()) {
        fail(Fault::BadFile, "{} is damaged: the size of tensor {} does not match its shape.", path, name);
    }
    return weight;
}

}  // namespace

ContainerFile readSafetensors(const std::filesystem::path& path) {
    return readSafetensors(std::make_shared<const File>(path));
}

ContainerFile readSafetensors(const std::shared_ptr<const File>& file) {
    const std::filesystem::path& path = file->path();
    const std::string start = file->readText(0, kLengthBytes + 1);
    if (start.size() <= kLengthBytes || start.back() != '{') refuseForeign(*file, "safetensors");
    uint64_t length = 0;
    std::memcpy(&length, start.data(), kLengthBytes);
    if (length > kMaxJsonBytes) {
        fail(Fault::BadFile, "{} is damaged: it claims a header of {}, and the limit is {}. Download it again.",
             path.string(), describeBytes(length), describeBytes(kMaxJsonBytes));
    }
    if (kLengthBytes + length > file->size()) {
        fail(Fault::BadFile, "{} is truncated: it ends inside its header. Download it again.", path.string());
    }

    ContainerFile result{.path = path, .bytes = file->size()};
    const auto header =
        parseJson<nlohmann::json>(file->readText(kLengthBytes, length), "The header of " + path.string());
    for (const auto& [name, record] : header.items()) {
        if (name != "__metadata__") result.weights.push_back(readRecord(name, record, file, kLengthBytes + length));
    }
    refuseIfCutShort(*file, result.weights);
    return result;
}

}  // namespace dray
