#include "app/history/history.h"

#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/terminal.h"
#include "app/exchange/export.h"
#include "app/exchange/import.h"
#include "app/settings/folders.h"

namespace dray::cli {
namespace {

using Summaries = std::vector<app::ConversationSummary>;

// Null if there is none, as looking should not make one. A file that is out of reach is for History to explain.
std::unique_ptr<app::History> existingHistory() {
    const std::filesystem::path file = app::historyFile();
    std::error_code unreachable;
    return std::filesystem::exists(file, unreachable) || unreachable ? std::make_unique<app::History>(file) : nullptr;
}

Json entryOf(const app::ConversationSummary& conversation) {
    return {{"id", conversation.id}, {"title", conversation.title}, {"messages", conversation.messages}};
}

void printEntries(const Summaries& conversations) {
    Json list = Json::array();
    for (const app::ConversationSummary& conversation : conversations) list.push_back(entryOf(conversation));
    printJson(list);
}

std::string rowOf(const app::ConversationSummary& conversation) {
    std::string title = conversation.title;
    std::ranges::replace(title, '\n', ' ');
    return fmt::format("{}  {:>4} messages  {}\n", conversation.id, conversation.messages, title);
}

Control showing(const char* activity, const Interruptible& work) {
    return {work.token(), [activity](const Progress& progress) {
                if (progress.total > 0)
                    showStatus(fmt::format("{} {}%", activity, progress.done * 100 / progress.total));
            }};
}

void noteCount(const char* what, int count) {
    if (count > 0) printMessage(fmt::format("Note: {}: {}.", what, count));
}

void printReport(const app::ImportReport& report) {
    printMessage(fmt::format("Conversations: {} added, {} updated, {} already here.", report.added, report.updated,
                             report.unchanged));
    noteCount("conversations left out, as they have nothing to show", report.skipped);
    noteCount("messages left out, of kinds that Dray does not show", report.skippedMessages);
    noteCount("attachments that could not be imported", report.missingAttachments);
}

}  // namespace

void historyListCommand(const Arguments& arguments) {
    const auto history = existingHistory();
    const Summaries conversations = history ? history->list() : Summaries();
    if (arguments.json) return printEntries(conversations);
    if (conversations.empty()) printMessage("There are no conversations yet.");
    std::string table;
    for (const app::ConversationSummary& conversation : conversations) table += rowOf(conversation);
    printResult(table);
}

void historySearchCommand(const Arguments& arguments) {
    Json list = Json::array();
    std::string table;
    if (const auto history = existingHistory()) {
        std::unordered_map<app::Id, std::string> passages;
        for (const app::ChatHit& hit : history->search(arguments.history.text, {SIZE_MAX, 1})) {
            passages[hit.conversation] = hit.before + hit.match + hit.after;  // a message's comes after the title's
        }
        for (const app::ConversationSummary& conversation : history->list()) {
            const auto passage = passages.find(conversation.id);
            if (passage == passages.end()) continue;
            list.push_back(entryOf(conversation));
            table += fmt::format("{}    {}\n", rowOf(conversation), passage->second);
        }
    }
    if (arguments.json) return printJson(list);
    if (list.empty()) printMessage("No conversation matches.");
    printResult(table);
}

void historyExportCommand(const Arguments& arguments) {
    const auto history = existingHistory();
    app::ExportSource source{.conversations = arguments.history.conversations,
                             .load = [&](const app::Id& id) { return history->load(id); },
                             .attachments = app::Attachments(app::historyFile())};
    for (const app::Id& id : source.conversations) {
        if (history && history->load(id)) continue;
        fail(Fault::BadRequest, "No conversation has the id \"{}\". dray history list shows them.", id);
    }
    if (history && source.conversations.empty()) {
        for (const app::ConversationSummary& summary : history->list()) source.conversations.push_back(summary.id);
        source.folders = history->folders();
    }
    const Interruptible work;
    const app::Exported exported = app::exportChats(source, arguments.history.file, showing("Exporting", work));
    noteCount("attachments left out, as Dray's copy is missing or too large", exported.missingAttachments);
    if (arguments.json) return printEntries(exported.conversations);
    printMessage(
        fmt::format("Conversations: {} exported to {}.", exported.conversations.size(), arguments.history.file));
}

void historyImportCommand(const Arguments& arguments) {
    app::History history(app::historyFile());
    app::Imported imported;
    const Interruptible work;
    try {
        app::importChats(history, arguments.history.file, imported, showing("Importing", work));
    } catch (const Error&) {
        if (!imported.conversations.empty()) printReport(imported.report);
        throw;
    }
    printReport(imported.report);
    if (arguments.json) printEntries(imported.conversations);
}

}  // namespace dray::cli
