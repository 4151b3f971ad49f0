#include "app/exchange/dray_json.h"

#include <unordered_set>

#include "app/history/attachments.h"
#include "app/history/json_fields.h"
#include "app/history/part_json.h"
#include "app/history/spellings.h"
#include "app/pictures/decode.h"
#include "inference/core/error.h"

namespace dray::app {
namespace {

void forEachStatistic(auto& statistics, auto visit) {
    visit("prompt_tokens", statistics.promptTokens);
    visit("first_token_seconds", statistics.firstTokenSeconds);
    visit("reasoning_seconds", statistics.reasoningSeconds);
    visit("generated_per_second", statistics.generatedPerSecond);
    visit("unseen_pictures", statistics.unseenPictures);
}

// Most of a message's fields are usually empty, and are then left out.
Json messageToJson(const Message& message) {
    Json object{{"id", message.id}};
    const auto put = [&]<typename Value>(const char* key, const Value& value) {
        if (value != Value()) object[key] = value;
    };
    put("parent", message.parent);
    object["role"] = spell(kRoles, message.role);
    put("created_at", message.createdAt);
    object["parts"] = toJson(message.parts);
    if (message.status != Status::Complete) object["status"] = spell(kStatuses, message.status);
    put("model", message.model);
    put("tokens", message.tokens);
    forEachStatistic(message.statistics, put);
    put("failure", message.failure.message);
    if (message.failure.remedy != Remedy::Retry) object["remedy"] = spell(kRemedies, message.failure.remedy);
    put("edited", message.edited);
    put("first_seen", message.firstSeen);
    put("deleted", message.deleted);
    return object;
}

Message messageFrom(const nlohmann::json& object) {
    Message message{.id = textAt(object, "id"),
                    .parent = textAt(object, "parent"),
                    .role = spelled<Role>(kRoles, textAt(object, "role")),
                    .createdAt = numberAt<Time>(object, "created_at"),
                    .parts = partsFrom(arrayAt(object, "parts")),
                    .status = spelled<Status>(kStatuses, textAt(object, "status")),
                    .model = textAt(object, "model"),
                    .failure = {textAt(object, "failure"), spelled<Remedy>(kRemedies, textAt(object, "remedy"))},
                    .edited = flagAt(object, "edited"),
                    .firstSeen = textAt(object, "first_seen"),
                    .deleted = flagAt(object, "deleted")};
    if (message.status == Status::Streaming) message.status = Status::Interrupted;
    for (const auto& token : arrayAt(object, "tokens")) message.tokens.push_back(numberIn<Token>(token).value_or(0));
    forEachStatistic(message.statistics,
                     [&]<typename Number>(const char* key, Number& number) { number = numberAt<Number>(object, key); });
    return message;
}

bool isSound(const Part& part) {
    const auto& [hash, name, size, detail] = part.attachment;
    if (part.kind != Part::Kind::Picture) return hash.empty() || isAttachmentHash(hash);
    return isAttachmentHash(hash) && std::min(size.width, size.height) > 0 &&
           std::max(size.width, size.height) <= kMaxPictureSide;
}

}  // namespace

Json toJson(const Conversation& conversation) {
    Json messages = Json::array();
    for (const Message& message : conversation.messages) messages.push_back(messageToJson(message));
    Json object{{"id", conversation.id},
                {"title", conversation.title},
                {"titled", conversation.titled},
                {"created_at", conversation.createdAt},
                {"updated_at", conversation.updatedAt},
                {"pinned", conversation.pinned},
                {"folder", conversation.folder},
                {"settings", toJson(conversation.settings)},
                {"leaf", conversation.leaf}};
    object["messages"] = std::move(messages);
    return object;
}

Conversation conversationFrom(const nlohmann::json& object, const std::string& origin) {
    Conversation conversation{.id = textAt(object, "id"),
                              .title = textAt(object, "title"),
                              .updatedAt = numberAt<Time>(object, "updated_at"),
                              .leaf = textAt(object, "leaf"),
                              .createdAt = numberAt<Time>(object, "created_at"),
                              .pinned = flagAt(object, "pinned"),
                              .folder = textAt(object, "folder"),
                              .titled = flagAt(object, "titled"),
                              .settings = fromJson(Json(fieldOf(object, "settings")))};
    if (conversation.id.empty()) fail(Fault::BadFile, "{} has no \"id\".", origin);
    for (const char* key : {"created_at", "updated_at"}) {
        if (fieldOf(object, key).is_null() || numberIn<Time>(fieldOf(object, key))) continue;
        fail(Fault::BadFile, "{} has a \"{}\" that is not in whole milliseconds since 1970.", origin, key);
    }
    std::unordered_set<Id> earlier;
    for (const nlohmann::json& entry : arrayAt(object, "messages")) {
        const Message& message = conversation.messages.emplace_back(messageFrom(entry));
        const auto require = [&](bool holds, const char* fault) {
            if (!holds)
                fail(Fault::BadFile, "{} is damaged: its message {} {}.", origin, conversation.messages.size(), fault);
        };
        require(message.parent.empty() || earlier.contains(message.parent), "does not come after its \"parent\"");
        require(!message.id.empty() && earlier.insert(message.id).second, "has no \"id\" of its own");
        require(spell(kRoles, message.role) == textAt(entry, "role"), "has no \"role\" that Dray knows");
        require(fieldOf(entry, "parts").is_array(), "has no \"parts\"");
        require(std::ranges::all_of(message.parts, isSound), "has an attachment with an impossible hash or size");
    }
    if (!earlier.contains(conversation.leaf))
        conversation.leaf = earlier.empty() ? Id() : conversation.messages.back().id;
    return conversation;
}

std::set<std::string> attachmentsOf(const Conversation& conversation) {
    std::set<std::string> hashes;
    for (const Message& message : conversation.messages) {
        for (const Part& part : message.parts) {
            if (!part.attachment.hash.empty()) hashes.insert(part.attachment.hash);
        }
    }
    return hashes;
}

}  // namespace dray::app
