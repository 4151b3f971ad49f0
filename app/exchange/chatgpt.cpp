#include "app/exchange/chatgpt.h"

#include <map>

#include "app/history/json_fields.h"

namespace dray::app {
namespace {

using Node = nlohmann::json;

// ChatGPT gives seconds. What would be past the year 9999 is in milliseconds.
Time timeAt(const Node& object, const char* key) {
    constexpr double kYear9999 = 253e9;
    const auto time = numberAt<double>(object, key);
    return std::llround(std::clamp(time > kYear9999 ? time : 1000 * time, 0.0, 1000 * kYear9999));
}

// Citations and widgets lie between two private-use characters, and mean nothing without ChatGPT's page. An entity,
// ["kind", "name", ...], stands for words of the sentence.
std::string withoutWidgets(std::string_view text) {
    constexpr std::string_view kOpening = "\uE200";
    constexpr std::string_view kClosing = "\uE201";
    constexpr std::string_view kEntity = "\uE200entity\uE202";
    std::string plain;
    for (size_t start = 0; (start = text.find(kOpening)) != std::string_view::npos;) {
        const size_t end = text.find(kClosing, start);
        if (end == std::string_view::npos) break;
        plain += text.substr(0, start);
        if (const std::string_view widget = text.substr(start, end - start); widget.starts_with(kEntity)) {
            const Node entity = Node::parse(widget.substr(kEntity.size()), nullptr, false);
            if (entity.is_array() && entity.size() > 1 && entity[1].is_string()) plain += entity[1].get<std::string>();
        }
        text.remove_prefix(end + kClosing.size());
    }
    return plain.append(text);
}

void appendParagraph(Message& message, Part::Kind kind, const std::string& text) {
    if (text.empty()) return;
    if (std::ranges::count(message.parts, kind, &Part::kind) > 0) message.append(kind, "\n\n");
    message.append(kind, text);
}

// Walks the tree of nodes, oldest first. A reply is often a chain of them: thoughts, tools and then the answer.
class ChatGptTree {
public:
    ChatGptTree(const FindPicture& findPicture, ImportReport& report) : findPicture_(findPicture), report_(report) {}

    Conversation read(const Node& object) && {
        const Node& mapping = fieldOf(object, "mapping");
        const std::string current = textAt(object, "current_node");
        std::map<Id, std::vector<Node::const_iterator>> children;
        for (auto node = mapping.begin(); node != mapping.end(); ++node) {
            const Id parent = textAt(*node, "parent");
            if (!node.key().empty()) children[mapping.contains(parent) ? parent : Id()].push_back(node);
        }
        const auto waitFor = [&](const Id& parent, Place place) {
            const std::vector<Node::const_iterator>& nodes = children[parent];
            if (nodes.size() > 1) place.joins = false;
            for (const auto& node : nodes)
                waiting_[{timeAt(fieldOf(*node, "message"), "create_time"), node.key()}] = place;
        };
        size_t reached = 0;  // a cycle never is
        for (waitFor({}, {}); !waiting_.empty(); ++reached) {
            const auto next = waiting_.extract(waiting_.begin());
            const auto& [time, id] = next.key();
            const Place place = add(id, time, fieldOf(mapping[id], "message"), next.mapped());
            if (id == current && place.message) conversation_.leaf = conversation_.messages[*place.message].id;
            waitFor(id, place);
        }
        report_.skippedMessages += static_cast<int>(mapping.size() - reached);
        return std::move(conversation_);
    }

private:
    // Where a node hangs.
    struct Place {
        std::optional<size_t> message;
        bool joins = false;  // that message is a reply, and no other branch leaves it
    };

    // Returns the place of the node's children.
    Place add(const Id& id, Time time, const Node& source, Place place) {
        const Node& metadata = fieldOf(source, "metadata");
        if (!source.is_object() || flagAt(metadata, "is_visually_hidden_from_conversation")) return place;
        const std::string role = textAt(fieldOf(source, "author"), "role");
        const std::string recipient = textAt(source, "recipient");
        const bool replies = role == "assistant" && (recipient.empty() || recipient == "all");
        if (!replies && role != "user" && role != "system") {
            ++report_.skippedMessages;
            return place;
        }
        std::vector<Message>& messages = conversation_.messages;
        const bool joins = replies && place.joins;
        Message fresh{.id = id,
                      .parent = place.message ? messages[*place.message].id : Id(),
                      .role = replies ? Role::Assistant : Role::User,
                      .createdAt = time};
        Message& message = joins ? messages[*place.message] : fresh;
        addContent(message, fieldOf(source, "content"), metadata);
        if (replies && message.model.empty()) message.model = textAt(metadata, "model_slug");
        if (joins || fresh.parts.empty()) return place;
        if (role == "system") {
            if (conversation_.settings.systemPrompt.empty()) conversation_.settings.systemPrompt = fresh.text();
            return place;
        }
        messages.push_back(std::move(fresh));
        return {messages.size() - 1, replies};
    }

    void addContent(Message& message, const Node& content, const Node& metadata) {
        const std::string type = textAt(content, "content_type");
        if (type == "text" || type == "multimodal_text") {
            for (const Node& file : arrayAt(metadata, "attachments")) {
                if (!textAt(file, "mime_type").starts_with("image/")) noteMissing(message, textAt(file, "name"));
            }
            for (const Node& part : arrayAt(content, "parts")) addPart(message, part);
        } else if (type == "thoughts") {
            for (const Node& thought : arrayAt(content, "thoughts")) {
                const std::string text = textAt(thought, "content");
                appendParagraph(message, Part::Kind::Reasoning, text.empty() ? textAt(thought, "summary") : text);
            }
        } else if (type == "reasoning_recap") {
            message.statistics.reasoningSeconds += numberAt<float>(metadata, "finished_duration_sec");
        } else {
            ++report_.skippedMessages;
        }
    }

    void addPart(Message& message, const Node& part) {
        // What was said aloud has its transcript.
        const std::string text = part.is_string() ? part.get<std::string>() : textAt(part, "text");
        appendParagraph(message, Part::Kind::Text, withoutWidgets(text));
        if (textAt(part, "content_type") != "image_asset_pointer") return;
        const std::string pointer = textAt(part, "asset_pointer");
        const std::string fileId = pointer.substr(pointer.find_last_of('/') + 1);
        const auto picture = message.role == Role::User && !fileId.empty() ? findPicture_(fileId) : std::nullopt;
        if (!picture) return noteMissing(message, "");
        message.parts.push_back({Part::Kind::Picture, "", *picture});
    }

    void noteMissing(Message& message, const std::string& name) {
        ++report_.missingAttachments;
        appendParagraph(message, Part::Kind::Text, "[Not imported: " + (name.empty() ? "a picture" : name) + "]");
    }

    const FindPicture& findPicture_;
    ImportReport& report_;
    std::map<std::pair<Time, Id>, Place> waiting_;
    Conversation conversation_;
};

}  // namespace

bool isFromChatGpt(const nlohmann::json& object) { return object.contains("mapping"); }

Conversation fromChatGpt(const nlohmann::json& object, const FindPicture& findPicture, ImportReport& report) {
    if (!fieldOf(object, "mapping").is_object()) return {};
    Conversation conversation = ChatGptTree(findPicture, report).read(object);
    if (conversation.messages.empty()) return {};
    const Message& first = conversation.messages.front();
    const Message& last = conversation.messages.back();
    for (const Id& id : {first.id, textAt(object, "id"), textAt(object, "conversation_id")}) {
        if (!id.empty()) conversation.id = id;
    }
    conversation.title = textAt(object, "title");
    conversation.titled = !conversation.title.empty();
    if (!conversation.titled) conversation.title = titleFrom(first.text());
    conversation.createdAt = timeAt(object, "create_time");
    conversation.updatedAt = std::max({timeAt(object, "update_time"), conversation.createdAt, last.createdAt});
    if (conversation.leaf.empty()) conversation.leaf = last.id;
    if (flagAt(object, "is_archived")) conversation.folder = "Archive";
    return conversation;
}

}  // namespace dray::app
