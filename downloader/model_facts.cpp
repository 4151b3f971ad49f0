#include "downloader/model_facts.h"

#include <array>
#include <nlohmann/json.hpp>

#include "downloader/json_members.h"
#include "downloader/model_name.h"
#include "downloader/text.h"

namespace dray::hub {
namespace {

using nlohmann::json;

constexpr uint64_t kMaxCount = uint64_t{1} << 48;
constexpr size_t kMaxLicenceLength = 80;
constexpr size_t kDateLength = 10;
constexpr std::string_view kVisionTask = "image-text-to-text";
constexpr auto kChatTasks = std::to_array<std::string_view>(
    {"", "text-generation", "text2text-generation", "conversational", kVisionTask, "any-to-any"});

uint64_t countOf(const json& value) {
    return value.is_number_unsigned() ? std::min(value.get<uint64_t>(), kMaxCount) : 0;
}

std::string licenceOf(const json& entry) {
    const json& card = member(entry, "cardData");
    const json& given = member(card, "license");
    std::string licence = textOf(given.is_array() && !given.empty() ? given[0] : given);
    for (const json& tag : member(entry, "tags")) {
        if (licence.empty() && textOf(tag).starts_with("license:")) licence = after(textOf(tag), ":");
    }
    if (const std::string name = textOf(member(card, "license_name")); licence == "other" && !name.empty()) {
        licence = name;
    }
    return licence.substr(0, kMaxLicenceLength);
}

// The counts are by type, whose name has its bits: BF16, F8_E4M3. Packed integers are counted unpacked, at 4 bits.
uint64_t checkpointBytesOf(const json& safetensors) {
    const json& counts = member(safetensors, "parameters");
    if (!counts.is_object()) return 2 * countOf(member(safetensors, "total"));
    uint64_t bytes = 0;
    for (const auto& [type, count] : counts.items()) {
        const std::string_view digits(std::ranges::find_if(type, isDigit), type.end());
        const uint64_t bits = type == "I32" ? 4 : std::min<uint64_t>(leadingNumber(digits).value_or(8), 64);
        bytes = std::min(bytes + countOf(count) * bits / 8, kMaxCount);
    }
    return bytes;
}

std::optional<ModelFacts> factsOf(const json& entry) {
    ModelFacts facts{.id = textOf(member(entry, "id"))};
    const auto name = parseModelName(facts.id, {});
    if (!name || name->repository != facts.id) return std::nullopt;
    facts.downloads = countOf(member(entry, "downloads"));
    facts.likes = countOf(member(entry, "likes"));
    facts.updated = textOf(member(entry, "lastModified")).substr(0, kDateLength);
    facts.licence = licenceOf(entry);
    const json& gated = member(entry, "gated");
    facts.gated = gated.is_boolean() ? gated.get<bool>() : !textOf(gated).empty();

    const json& gguf = member(entry, "gguf");
    const json& safetensors = member(entry, "safetensors");
    facts.parameters = countOf(member(gguf, "total"));
    if (facts.parameters == 0) facts.parameters = countOf(member(safetensors, "total"));
    facts.checkpointBytes = checkpointBytesOf(safetensors);

    const json& tags = member(entry, "tags");
    const json& files = member(entry, "siblings");
    const auto hasTag = [&](std::string_view wanted) {
        return std::ranges::any_of(tags, [&](const json& tag) { return textOf(tag) == wanted; });
    };
    const auto hasFile = [&](std::string_view part) {
        return std::ranges::any_of(files, [&](const json& file) {
            return upperCase(textOf(member(file, "rfilename"))).find(part) != std::string::npos;
        });
    };
    const std::string task = textOf(member(entry, "pipeline_tag"));
    facts.gguf = gguf.is_object() || hasTag("gguf") || hasFile(".GGUF");
    facts.vision = task == kVisionTask || hasTag(kVisionTask) || hasFile("MMPROJ");
    const bool readable = facts.gguf || safetensors.is_object() || hasTag("safetensors") || hasFile(".SAFETENSORS");
    // MLX's checkpoints are safetensors too, in a layout of their own.
    facts.foreign = std::ranges::count(kChatTasks, task) == 0 || (!readable && !(tags.empty() && files.empty())) ||
                    (!facts.gguf && hasTag("mlx"));
    return facts;
}

json parse(std::string_view reply) { return json::parse(reply, nullptr, /*allow_exceptions=*/false); }

}  // namespace

std::optional<ModelFacts> readFacts(std::string_view reply) { return factsOf(parse(reply)); }

std::optional<std::vector<ModelFacts>> readFactsList(std::string_view reply) {
    const json entries = parse(reply);
    if (!entries.is_array()) return std::nullopt;
    std::vector<ModelFacts> list;
    for (const json& entry : entries) {
        if (auto facts = factsOf(entry)) list.push_back(std::move(*facts));
    }
    return list;
}

}  // namespace dray::hub
