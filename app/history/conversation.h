#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "app/history/reply_settings.h"
#include "inference/core/token.h"
#include "inference/vision/picture.h"

namespace dray::app {

// A UUID, so that a message has its id before it reaches the disk, and keeps it in any database.
using Id = std::string;
Id newId();

// Milliseconds since 1970.
using Time = int64_t;
Time now();

enum class Role { System, User, Assistant };
std::string_view nameOf(Role role);

// A file in Attachments, as one message has it.
struct Attachment {
    std::string hash;
    std::string name;  // of the file that it was copied from
    // Of a picture. It keeps its detail, so that old turns read the same whatever the setting becomes.
    Size size;
    Detail detail = Detail::Medium;

    bool operator==(const Attachment&) const = default;
};

struct Part {
    enum class Kind { Text, Reasoning, Picture, Document };
    Kind kind = Kind::Text;
    std::string text;       // of a document, what was read from it
    Attachment attachment;  // with no hash if it has none

    bool operator==(const Part&) const = default;
};

enum class Status {
    Complete,
    Streaming,    // waiting for the engine, or being written
    Stopped,      // by the user
    Interrupted,  // its process ended first
    MaxTokens,
    ContextFull,
    Failed,
};

// What the user can do about a failure.
enum class Remedy {
    Retry,
    ChooseModel,
    Download,
    MakeRoom,
    UseCpu,
    ChangeSettings,
    LoadAnyway,
    LessDetail,
    MoreContext
};

struct Failure {
    std::string message;
    Remedy remedy = Remedy::Retry;

    bool operator==(const Failure&) const = default;
};

struct Statistics {
    int promptTokens = 0;
    double firstTokenSeconds = 0;
    double reasoningSeconds = 0;
    double generatedPerSecond = 0;
    int unseenPictures = 0;  // in the conversation, as the model could not see

    bool operator==(const Statistics&) const = default;
};

struct Message {
    Id id;
    Id parent;  // empty for a first message
    Role role = Role::User;
    Time createdAt = 0;
    std::vector<Part> parts;

    // These concern replies.
    Status status = Status::Complete;
    std::string model;
    std::vector<Token> tokens;  // as they were generated
    Statistics statistics;
    Failure failure;
    bool edited = false;  // this version is the user's own writing
    Id firstSeen;         // the first message that its model was shown, if older ones were left out

    bool deleted = false;  // hidden from the window and the model, until it is restored

    // Its parts of one kind, joined.
    std::string text(Part::Kind kind = Part::Kind::Text) const;
    std::vector<Attachment> pictures() const;
    // Lengthens the last part if it is of this kind, and otherwise starts another.
    void append(Part::Kind kind, std::string_view more);

    bool operator==(const Message&) const = default;
};

// A tree of messages. Those with the same parent are versions of one another.
struct Conversation {
    Id id;
    std::string title;
    Time updatedAt = 0;
    Id leaf;                        // the end of the branch that is shown
    std::vector<Message> messages;  // of every branch, oldest first, so a parent precedes its children
    Time createdAt = 0;
    bool pinned = false;
    std::string folder;
    bool titled = false;  // by the user or a model
    ReplySettings settings;
    Time removedAt = 0;  // if it is among the deleted chats

    // Each of these takes time in proportion to the messages.
    const Message* find(const Id& message) const;
    Message* find(const Id& message);
    // The messages from the first down to `last`.
    std::vector<const Message*> branchTo(const Id& last) const;
    std::vector<const Message*> childrenOf(const Id& parent) const;
    // The newest message at or below `message`.
    Id newestUnder(const Id& message) const;

    bool operator==(const Conversation&) const = default;
};

struct ConversationSummary {
    Id id;
    std::string title;
    Time updatedAt = 0;
    int64_t messages = 0;  // over every branch
    bool pinned = false;
    std::string folder;
    Time removedAt = 0;

    bool operator==(const ConversationSummary&) const = default;
};

ConversationSummary summaryOf(const Conversation& conversation);

// How long a deleted chat can be restored.
constexpr Time kRestorableFor = Time{30} * 24 * 60 * 60 * 1000;

// A message that is not yet sent.
struct Draft {
    std::string text;
    std::vector<Part> attachments;

    bool operator==(const Draft&) const = default;
};

struct ChatHit {
    Id conversation;
    std::string title;
    Id message;  // empty if the title matched
    // A line's worth of the original text.
    std::string before;
    std::string match;
    std::string after;
};

// In conversations, but for the last two.
struct ImportReport {
    int added = 0;
    int updated = 0;
    int unchanged = 0;
    int skipped = 0;          // empty, or unreadable
    int skippedMessages = 0;  // of kinds that Dray does not show
    int missingAttachments = 0;

    bool operator==(const ImportReport&) const = default;
};

// A short title from the start of a first message.
std::string titleFrom(std::string_view text);

}  // namespace dray::app
