#include "app/history/search_index.h"

#include <algorithm>
#include <utility>

#include "app/history/rows.h"
#include "app/history/words.h"

namespace dray::app {
namespace {

constexpr int kPagesPerTidy = 200;

// What a person can see of a message without opening anything.
std::string searchedText(const std::vector<Part>& parts) {
    std::string text;
    for (const Part& part : parts) {
        if (part.kind == Part::Kind::Reasoning) continue;
        if (!text.empty()) text += '\n';
        text += part.kind == Part::Kind::Text ? part.text : part.attachment.name;
    }
    return text;
}

// From a row that begins with the conversation's id and title.
ChatHit placed(ChatHit passage, const Database::Statement& row) {
    passage.conversation = row.bytes(0);
    passage.title = row.bytes(1);
    return passage;
}

}  // namespace

void SearchIndex::noteTitle(int64_t conversation, const std::string& title) {
    titles_[conversation] = indexWords(title);
}

void SearchIndex::noteMessage(int64_t message, const std::vector<Part>& parts) {
    messages_[message] = indexWords(searchedText(parts));
}

void SearchIndex::write() {
    auto title = database_.prepare("REPLACE INTO title_words (rowid, words) VALUES (?, ?)");
    for (const auto& [number, words] : std::exchange(titles_, {})) title.bind(number, words).step();
    auto message = database_.prepare("REPLACE INTO message_words (rowid, words) VALUES (?, ?)");
    for (const auto& [number, words] : std::exchange(messages_, {})) message.bind(number, words).step();
}

void SearchIndex::forgetNotes() {
    titles_.clear();
    messages_.clear();
}

void SearchIndex::erase(int64_t conversation) {
    write();
    database_.prepare("DELETE FROM title_words WHERE rowid = ?").bind(conversation).step();
    database_.prepare("DELETE FROM message_words WHERE rowid IN (SELECT number FROM messages WHERE conversation = ?)")
        .bind(conversation)
        .step();
    erased_ = true;
}

bool SearchIndex::tidy() {
    // A negative count begins a merge of the whole index, and a positive one goes on with it.
    const bool begins = std::exchange(erased_, false);
    if (begins) database_.execute("INSERT INTO title_words (title_words) VALUES ('optimize')");
    const int64_t before = database_.integerOf("SELECT total_changes()");
    database_.prepare("INSERT INTO message_words (message_words, rank) VALUES ('merge', ?)")
        .bind(begins ? -kPagesPerTidy : kPagesPerTidy)
        .step();
    return database_.integerOf("SELECT total_changes()") - before > 1;
}

std::vector<ChatHit> SearchIndex::search(std::string_view text, SearchLimits limits) const {
    const SearchTerms terms(text);
    std::vector<ChatHit> hits;
    if (terms.empty()) return hits;

    auto titles = database_.prepare(R"(
        SELECT id, title FROM title_words(?) CROSS JOIN conversations ON number = title_words.rowid
        WHERE removed_at = 0 ORDER BY updated_at DESC)");
    for (titles.bind(terms.expression()); hits.size() < limits.hits / 2 && titles.step();) {
        if (auto passage = terms.findIn(titles.bytes(1))) hits.push_back(placed(std::move(*passage), titles));
    }

    auto messages = database_.prepare(R"(
        SELECT conversations.id, title, updated_at, conversation, messages.number, messages.id
        FROM message_words(?) CROSS JOIN messages ON messages.number = message_words.rowid
                              CROSS JOIN conversations ON conversations.number = conversation
        WHERE removed_at = 0 AND NOT deleted ORDER BY message_words.rowid DESC)");
    std::map<std::pair<Time, int64_t>, std::vector<ChatHit>, std::greater<>> byConversation;
    size_t count = hits.size();
    for (messages.bind(terms.expression()); count < limits.hits && messages.step();) {
        std::vector<ChatHit>& found = byConversation[{messages.integer(2), messages.integer(3)}];
        if (std::ssize(found) >= limits.messagesPerConversation) continue;
        if (auto passage = terms.findIn(searchedText(readParts(database_, messages.integer(4))))) {
            found.emplace_back(placed(std::move(*passage), messages)).message = messages.bytes(5);
            ++count;
        }
    }
    for (auto& [order, found] : byConversation) std::ranges::move(found, std::back_inserter(hits));
    return hits;
}

}  // namespace dray::app
