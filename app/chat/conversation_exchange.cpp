// ConversationStore's exports and imports. Each has a connection of its own, so that chats are saved meanwhile.

#include "app/chat/conversation_store.h"
#include "app/exchange/export.h"
#include "app/exchange/import.h"

namespace dray::app {

void ConversationStore::exportTo(std::vector<Id> conversations, const std::filesystem::path& file,
                                 const OnExported& onDone) {
    const bool all = conversations.empty();
    if (all) std::ranges::transform(list(), std::back_inserter(conversations), &ConversationSummary::id);
    // What is in memory can be exported even while the history cannot be used.
    const auto inMemory = std::make_shared<std::map<Id, Conversation>>();
    for (const Id& id : conversations) {
        if (const Conversation* conversation = find(id)) inMemory->emplace(id, *conversation);
    }
    ExportSource source{std::move(conversations), all ? index_.folders : std::set<std::string>(), {}, attachments_};
    const auto job = [this, source = std::move(source), inMemory, file, onDone] {
        std::optional<History> history;
        ExportSource readable = source;
        readable.load = [&](const Id& id) -> std::optional<Conversation> {
            if (auto own = inMemory->extract(id)) return std::move(own.mapped());
            if (!history) history.emplace(disk_.file());
            return history->load(id);
        };
        exportChats(readable, file);
        exchange_.deliver([onDone] { onDone(""); });
    };
    whenSaved(
        [this, job, onDone] { exchange_.run(job, [onDone](const Failure& failure) { onDone(failure.message); }); });
}

void ConversationStore::importFrom(const std::filesystem::path& file, const std::stop_token& stop,
                                   const OnImportProgress& onProgress, const OnImported& onDone) {
    const auto imported = std::make_shared<Imported>();
    const auto finish = [this, imported, onDone](const Failure& failure) {
        refresh();
        disk_.afterwards([=] { onDone(imported->report, failure.message); });
    };
    const auto job = [this, file, stop, onProgress, imported, finish] {
        const auto report = [&](const Progress& progress) {
            exchange_.deliver([onProgress, progress] { onProgress(progress.done, progress.total); });
        };
        History history(disk_.file());
        importChats(history, file, *imported, {stop, report});
        exchange_.deliver([finish] { finish({}); });
    };
    whenSaved([this, job, finish] { exchange_.run(job, finish); });
}

}  // namespace dray::app
