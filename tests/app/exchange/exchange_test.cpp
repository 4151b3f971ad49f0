#include <zip.h>

#include <QBuffer>
#include <QImage>
#include <QStringEncoder>
#include <nlohmann/json.hpp>

#include "app/exchange/export.h"
#include "app/exchange/import.h"
#include "app/exchange/json_splitter.h"
#include "tests/app/history/samples.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace exchange_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;
namespace fs = std::filesystem;

// A history, and a place for files.
struct Home {
    Folder folder;
    History history{folder / "history.sqlite"};

    Exported exportTo(const fs::path& file) const {
        ExportSource source{
            {}, history.folders(), [this](const Id& id) { return history.load(id); }, history.attachments()};
        for (const ConversationSummary& summary : history.list()) source.conversations.push_back(summary.id);
        return exportChats(source, file);
    }
    std::string exportAs(const std::string& name) const {
        exportTo(folder / name);
        return readFile(folder / name);
    }
    ImportReport importFile(const fs::path& file, const Control& control = {}) {
        Imported imported;
        importChats(history, file, imported, control);
        return imported.report;
    }
    ImportReport import(const std::string& bytes, const Control& control = {}) {
        writeFile(folder / "in.json", bytes);
        return importFile(folder / "in.json", control);
    }
    std::string zipOf(const std::map<std::string, std::string>& files) const {
        zip_t* archive = zip_open((folder / "made.zip").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
        for (const auto& [name, bytes] : files) {
            zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
        }
        zip_close(archive);
        return readFile(folder / "made.zip");
    }
};

std::string chatGpts() { return readFile(dataPath("exchange/chatgpt.json")); }

std::string replaced(const std::string& text, const char* from, const char* to) {
    return QByteArray::fromStdString(text).replace(from, to).toStdString();
}

// A line for each message: its parent, id and text.
std::string outlineOf(const Conversation& conversation) {
    std::string outline;
    for (const Message& message : conversation.messages) {
        outline += fmt::format("{}>{}: {}\n", message.parent, message.id, message.text());
    }
    return outline;
}

int pick(size_t count) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, static_cast<int>(count))); }

std::string awkwardText() {
    const std::array<std::string, 12> pieces = {"\"", "\\", "]",       "},{", "\n",   " ",
                                                "é",  "😀", "\\ud83d", "NaN", "word", {'\0'}};
    std::string text;
    for (int count = pick(6); count > 0; --count) text += pieces[pick(pieces.size())];
    return text;
}

Conversation anyTree() {
    Conversation tree{.id = newId(), .title = awkwardText(), .updatedAt = pick(1000), .folder = awkwardText()};
    tree.settings = {.systemPrompt = awkwardText(), .sampling = {.temperature = static_cast<float>(pick(999)) / 7}};
    for (int count = 1 + pick(6); count > 0; --count) {
        const size_t parent = pick(tree.messages.size() + 1);
        tree.messages.push_back({.id = awkwardText() + std::to_string(count),
                                 .parent = parent == 0 ? "" : tree.messages[parent - 1].id,
                                 .role = static_cast<Role>(pick(3)),
                                 .parts = {{static_cast<Part::Kind>(pick(2)), awkwardText()}},
                                 .statistics = {.generatedPerSecond = pick(999) / 7.0}});
    }
    tree.leaf = tree.messages[pick(tree.messages.size())].id;
    return tree;
}

// Gives one of its values another type, or cuts or changes its bytes.
std::string spoilt(const std::string& sound) {
    std::string text = sound;
    if (pick(4) == 0) return text.replace(pick(text.size()), pick(3), awkwardText());
    nlohmann::json document = nlohmann::json::parse(text);
    nlohmann::json* value = &document;
    while (value->is_structured() && !value->empty() && pick(8) > 0)
        value = &*std::next(value->begin(), pick(value->size()));
    *value = nlohmann::json::parse(R"([null, -1, 1e300, "", "q", "answer", "picture", [], [[]], {}, true])")[pick(11)];
    return document.dump();
}

class ExchangeTest : public QObject {
    Q_OBJECT

private slots:
    void jsonLosesNothing() {
        Home here;
        const std::string bytes("\x89PNG\0\xFF", 6);
        const std::string hash = here.history.attachments().add(bytes).hash;
        Conversation attached = showing("p", hash);
        attached.messages[0].parts.push_back({Part::Kind::Document, "Notes.", {hash, "a.txt"}});
        here.history.save(sampleTree());
        here.history.save(attached);
        here.history.addFolder("Empty");
        const std::string exported = here.exportAs("all.json");

        // Also once another program has sorted its keys and indented it.
        for (const std::string& text : {exported, nlohmann::json::parse(exported).dump(2)}) {
            Home there;
            QVERIFY(there.import(text) == ImportReport{.added = 2});
            QVERIFY(there.history.load("c") == sampleTree() && there.history.load("p") == attached);
            QVERIFY(there.history.folders() == here.history.folders());
            QVERIFY(readFile(there.history.attachments().original(hash)) == bytes);
            QVERIFY(there.import(text) == ImportReport{.unchanged = 2});
            QCOMPARE(there.history.list().size(), 2);
            QCOMPARE(there.history.search("why").size(), 1);
        }

        fs::remove(here.history.attachments().original(hash));
        QCOMPARE(here.exportTo(here.folder / "less.json").missingAttachments, 1);
        QCOMPARE(Home().importFile(here.folder / "less.json").missingAttachments, 1);
    }

    void anyTreeComesBack() {
        Home here;
        QVERIFY(holds([&] {
            Conversation tree = anyTree();
            exportChats({{tree.id}, {}, [&](const Id&) { return tree; }, here.history.attachments()},
                        here.folder / "a");
            here.importFile(here.folder / "a");
            RC_ASSERT(here.history.load(tree.id) == std::optional(tree));
        }));
    }

    void aSecondImportAddsOnlyWhatIsNew() {
        Home here;
        Home there;
        Conversation tree = sampleTree();
        here.history.save(tree);
        there.import(here.exportAs("a.json"));
        there.history.amend("c", [](Conversation& own) {
            own.title = "Mine";
            own.removedAt = 1;
        });
        tree.find("b")->append(Part::Kind::Text, " and on");
        tree.messages.push_back(said("s", "r", "More"));
        tree.leaf = "s";
        ++tree.updatedAt;
        here.history.save(tree);
        QVERIFY(there.import(here.exportAs("b.json")) == ImportReport{.updated = 1});
        QVERIFY(there.importFile(here.folder / "a.json") == ImportReport{.unchanged = 1});
        tree.title = "Mine";
        QVERIFY(there.history.load("c") == tree);
    }

    void markdownHasTheBranchThatIsShown() {
        Home here;
        Conversation tree = sampleTree();
        tree.title = "C# <b>\n*now*";
        tree.find("b")->parts = {{Part::Kind::Reasoning, "hm\nyes"}, {Part::Kind::Text, "````md\n```\ncut"}};
        tree.find("b")->deleted = false;
        here.history.save(tree);
        const std::string text = here.exportAs("a.MD");
        QVERIFY(text.starts_with("# C\\# \\<b\\> \\*now\\*\n\n"));
        QCOMPARE(text.substr(text.find("## System")).c_str(),
                 "## System\n\nBe brief.\n\n## You\n\nWhy?\n\n## Assistant (Modèle)\n\n> **Reasoning**\n> \n> hm\n> yes"
                 "\n\n````md\n```\ncut\n````\n\n*This reply was cut short.*\n");
    }

    void anExportReplacesOnlyAnOrdinaryFile() {
        const Home here;
        DRAY_VERIFY_ERROR(here.exportTo(here.folder.path()), "not a regular file");
        DRAY_VERIFY_ERROR(here.exportTo(here.folder / "history.sqlite"), "the history itself");
        DRAY_VERIFY_ERROR(here.exportTo(here.folder / "none/a.json"), "Cannot write");
    }

    void chatGptsBranchesAreKept() {
        Home here;
        QVERIFY((here.import(chatGpts()) ==
                 ImportReport{.added = 1, .skipped = 1, .skippedMessages = 2, .missingAttachments = 2}));
        const Conversation trip = *here.history.load("trip");
        QCOMPARE(outlineOf(trip).c_str(),
                 ">q: Où est le café ?\nq>z-first: Near Paris.\nq>think: In 東京 😀\n"
                 "z-first>look: [Not imported: menu.pdf]\n\n[Not imported: a picture]\n\nThis one?\n>edited: Where is "
                 "it?\n");
        QVERIFY(trip.title == "Café trip" && trip.leaf == "think" && trip.updatedAt == 1'700'000'100'500);
        const Message& reply = *trip.find("think");
        QVERIFY(reply.text(Part::Kind::Reasoning) == "Look it up." && reply.model == "o3");
        QCOMPARE(reply.statistics.reasoningSeconds, 4.0);
        QCOMPARE(here.import(chatGpts()).unchanged, 1);
        QVERIFY(here.history.load("trip") == trip);
    }

    void chatGptsZipBringsItsPictures() {
        Home here;
        QImage image(3, 2, QImage::Format_RGB32);
        image.fill(Qt::red);
        QBuffer png;
        image.save(&png, "png");
        const std::string archive = here.zipOf({{"Export/conversations-000.json", chatGpts()},
                                                {"Export/conversations-001.json", replaced(chatGpts(), "trip", "walk")},
                                                {"__MACOSX/._conversations-000.json", "junk"},
                                                {"Export/user.json", "{}"},
                                                {"Export/file-Ab12-red.png", png.data().toStdString()}});
        QCOMPARE(here.import(archive).added, 2);
        const std::vector<Attachment> pictures = here.history.load("walk")->find("look")->pictures();
        QVERIFY((pictures.size() == 1 && pictures[0].name == "red.png" && pictures[0].size == Size{3, 2}));
        QVERIFY(readFile(here.history.attachments().original(pictures[0].hash)) == png.data().toStdString());
    }

    void untidyFilesAreRead() {
        const QByteArray wide =
            QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(QString::fromStdString(chatGpts()));
        for (const std::string& text : {"\uFEFF" + replaced(chatGpts(), "\n", "\r\n"), wide.toStdString(),
                                        nlohmann::json::parse(chatGpts())[0].dump(1, '\t', true)}) {
            Home here;
            here.import(text);
            QVERIFY(here.history.load("trip")->find("think")->text() == "In 東京 😀");
        }
        Home here;
        const std::string cycle = replaced(chatGpts(), R"("parent": "z-first")", R"("parent": "look")");
        QCOMPARE(here.import(replaced(cycle, "Café trip", "Half \\ud83d")).skippedMessages, 3);
        QVERIFY(here.history.list()[0].title == "Half \uFFFD");
        Home there;
        there.import(replaced(chatGpts(), "1700000100.5", "\"1700000100500\""));
        QCOMPARE(there.history.list()[0].updatedAt, 1'700'000'100'500);
    }

    void aFileThatIsNotSoundIsExplainedAndChangesNothing() {
        Home source;
        source.history.save(sampleTree());
        const std::string own = source.exportAs("a.json");
        const std::string archive = source.zipOf({{"conversations.json", chatGpts()}});
        Home here;
        for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
                 {" \n", "is empty"},
                 {"# A title", "neither JSON nor a ZIP"},
                 {R"([{"chat_messages": []}])", "neither Dray's export nor ChatGPT's"},
                 {chatGpts().substr(0, chatGpts().size() - 20), "cut short"},
                 {replaced(chatGpts(), "\"blank\"", "blank"), "from line 15, is not valid JSON"},
                 {replaced(chatGpts(), "\n]", ",\n]"), "a comma too many"},
                 {own + own, "goes on after its end"},
                 {std::string(1000, '[') + std::string(1000, ']'), "nested more than"},
                 {replaced(own, "\"version\":1", "\"version\":2"), "newer Dray"},
                 {replaced(own, R"("parent":"a")", R"("parent":"r")"), "message 4 does not come after"},
                 {replaced(own, "\"updated_at\":5", "\"updated_at\":5.5"), "not in whole milliseconds"},
                 {archive.substr(0, archive.size() / 2), "damaged or cut short"},
                 {std::string(archive).replace(100, 4, "oops"), "in.json"},
                 {source.zipOf({{"notes.txt", "Hi"}}), "has no conversations.json"}}) {
            DRAY_VERIFY_ERROR(here.import(text), cause);
        }
        fs::resize_file(source.folder / "a.json", 8 * kGiB + 1);
        DRAY_VERIFY_ERROR(here.importFile(source.folder / "a.json"), "which is the limit");
        DRAY_VERIFY_ERROR(here.importFile(source.folder.path()), "is a folder");
        DRAY_VERIFY_ERROR(here.importFile(here.folder / "history.sqlite"), "not an export");
        DRAY_VERIFY_ERROR(JsonSplitter("x", {}, 8).feed("[\"a longer item\"]"), "which is the limit");
        std::stop_source stop;
        DRAY_VERIFY_ERROR(here.import(own, {stop.get_token(), [&](const Progress&) { stop.request_stop(); }}),
                          "Stopped");
        QVERIFY(here.history.list().empty());
    }

    void aSpoiltFileGivesTreesOrAnError() {
        Home here;
        here.history.save(sampleTree());
        here.history.save(showing("p", here.history.attachments().add("abc").hash));
        const std::array<std::string, 2> samples = {chatGpts(), here.exportAs("a.json")};
        QVERIFY(holds([&] {
            for (const ConversationSummary& summary : here.history.list()) here.history.purge(summary.id);
            try {
                here.import(spoilt(samples[pick(2)]));
            } catch (const Error& error) {
                RC_ASSERT(std::string_view(error.what()).find("in.json") != std::string_view::npos);
                RC_ASSERT(here.history.list().empty());
            }
            for (const ConversationSummary& summary : here.history.list()) {
                const Conversation tree = *here.history.load(summary.id);
                const auto shown = tree.branchTo(tree.leaf);
                RC_ASSERT((shown.empty() ? tree.messages.empty() && tree.leaf.empty() : shown[0]->parent.empty()));
            }
        }));
    }

    void splittingKeepsEveryItemHoweverItIsFed() {
        QVERIFY(holds([] {
            nlohmann::json items = nlohmann::json::array();
            for (int count = pick(4); count > 0; --count) {
                const nlohmann::json nested{{awkwardText(), nlohmann::json::array({awkwardText(), count})}};
                items.push_back(pick(2) == 0 ? nested : nlohmann::json(awkwardText()));
            }
            nlohmann::json document{{"a", awkwardText()}, {"list", items}, {"z", {{"inner", {1, 2}}}}};
            const std::string text = document.dump(pick(3) - 1);
            nlohmann::json found = nlohmann::json::array();
            JsonSplitter splitter("x", [&](const JsonSplitter::Item& item) {
                if (item.list == "list") found.push_back(nlohmann::json::parse(item.text));
            });
            const size_t step = 1 + pick(9);
            for (size_t at = 0; at < text.size(); at += step) splitter.feed(text.substr(at, step));
            document["list"].clear();
            RC_ASSERT(nlohmann::json::parse(splitter.finish()).dump() == document.dump());
            RC_ASSERT(found.dump() == items.dump());
        }));
    }
};

QTEST_GUILESS_MAIN(ExchangeTest)

}  // namespace exchange_test

#include "exchange_test.moc"
