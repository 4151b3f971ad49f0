#include <nlohmann/json.hpp>

#include "app/exchange/chatgpt.h"
#include "app/exchange/dray_json.h"
#include "app/exchange/export_reader.h"
#include "app/exchange/import.h"
#include "tests/fuzz/targets.h"

namespace dray::fuzz {

void imports(std::string_view input) {
    using namespace app;
    const auto file = writeFile(scratchFolder() / "export", input);
    // Making a history takes far longer than reading, so only what reads well goes on to one.
    const Bundle bundle(file);
    ExportReader reader{.onRead = [](uint64_t) {}};
    reader.onConversation = [](const nlohmann::json& value, const std::string& origin) {
        ImportReport report;
        const auto noPicture = [](const std::string&) { return std::optional<Attachment>(); };
        toJson(isFromChatGpt(value) ? fromChatGpt(value, noPicture, report) : conversationFrom(value, origin));
    };
    reader.read(bundle, bundle.documents().front());

    History history(file.parent_path() / "history.sqlite");
    Imported imported;
    importChats(history, file, imported);
    for (const ConversationSummary& summary : imported.conversations) {
        require(accepts([&] { history.load(summary.id); }), "What was imported opens");
    }
}

}  // namespace dray::fuzz
