#include <future>
#include <numeric>
#include <ranges>

#include "app/library/catalogue.h"
#include "app/library/choice.h"
#include "app/library/hub_access.h"
#include "app/library/model_card.h"
#include "app/library/read_ahead.h"
#include "app/library/resolve.h"
#include "downloader/model_facts.h"
#include "inference/runtime/model_planner.h"
#include "tests/app/cli/dray_process.h"
#include "tests/app/library/hub_scene.h"
#include "tests/support/property.h"
#include "tests/support/tiny_checkpoints.h"

namespace hub_browser_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;
using Kind = Verdict::Kind;
using Held = Offer::Held;

namespace {

std::string namesFound(SearchQuery query) {
    std::string names;
    do {
        const SearchPage page = searchHub(query);
        for (const SearchHit& hit : page.hits) names += hit.name + ' ';
        query.page = page.next;
    } while (!query.page.empty());
    return names;
}

void publishForSearch(FakeHub& hub) {
    const auto add = [&](const char* name, const char* file, const FakeHub::Details& details) {
        hub.publish(name, {{file, "x"}});
        hub.describe(name, details);
    };
    add("a/m-big", "m.gguf", {.downloads = 9, .likes = 1, .parameters = 70'000'000'000});
    add("a/m-plain", "model.safetensors", {.downloads = 8, .likes = 2, .parameters = 8'000'000'000});
    add("b/m-eye", "m.gguf", {.downloads = 7, .likes = 3, .parameters = 8'000'000'000, .task = "image-text-to-text"});
    add("b/m-quiet-eye", "mmproj.gguf", {.downloads = 6, .likes = 4});
    add("b/m-painter", "m.gguf", {.task = "text-to-image"});
    add("b/m-pickle", "m.bin", {.tags = {"pytorch"}});
}

std::string textFrom(const std::vector<std::string>& pieces) {
    const auto chosen = *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces));
    return std::accumulate(chosen.begin(), chosen.end(), std::string());
}

}  // namespace

class HubBrowserTest : public QObject {
    Q_OBJECT

private slots:
    void searchesWithOrdersFiltersAndPages() {
        HubScene scene;
        publishForSearch(scene.hub);
        scene.hub.behave({.searchPageLength = 1});
        QVERIFY(!searchHub({"m"}).next.empty());
        QCOMPARE(namesFound({}), "a/m-big a/m-plain b/m-eye b/m-quiet-eye ");
        QCOMPARE(namesFound({"eye m", SearchQuery::Order::Likes}), "b/m-quiet-eye b/m-eye ");
        QCOMPARE(namesFound({.vision = true}), "b/m-eye b/m-quiet-eye ");
        QCOMPARE(namesFound({.mostBytes = 8 * kGiB}), "b/m-eye b/m-quiet-eye ");
        QCOMPARE(namesFound({"a/m"}), "a/m-big a/m-plain ");
        QCOMPARE(namesFound({"a/m-big"}), "a/m-big ");
        QCOMPARE(namesFound({"https://huggingface.co/models?search=plain"}), "a/m-plain ");
        DRAY_VERIFY_ERROR(searchHub({"https://huggingface.co/datasets/a/m"}), "Paste the address of a model's page");
    }

    void namesWorkWhereSearchIsRefused() {
        HubScene scene;
        publishForSearch(scene.hub);
        scene.hub.behave({.refusesSearch = true});
        DRAY_VERIFY_ERROR(searchHub({"m"}), "Give a model's whole name");
        DRAY_VERIFY_ERROR(searchHub({"a/absent"}), "no model a/absent");
        QCOMPARE(searchHub({" a/m-big\n"}).hits.at(0).parameters, 70'000'000'000U);
        const std::string url = "https://huggingface.co/a/m-big/blob/main/m.gguf";
        QCOMPARE(searchHub({url}).hits.at(0).target, url);

        scene.hub.behave({.portalPage = "<html>"});
        DRAY_VERIFY_ERROR(searchHub({"m"}), "sign-in page");
        const size_t calls = scene.hub.calls().size();
        qputenv("HF_HUB_OFFLINE", "1");
        DRAY_VERIFY_ERROR(searchHub({"m"}), "offline mode");
        QCOMPARE(scene.hub.calls().size(), calls);
    }

    void searchesFromTheCommandLine() {
        HubScene scene;
        publishForSearch(scene.hub);
        const QJsonArray hits = runDray({"search", "m", "eye", "--sort", "likes", "--limit", "1", "--json"}).array();
        QCOMPARE(hits.size(), 1);
        QVERIFY(hits[0].toObject()["name"] == "b/m-quiet-eye" && hits[0].toObject()["downloads"] == 6);
        DRAY_VERIFY_CONTAINS(runDray({"search", "--vision", "m"}).out, "8.0B  b/m-eye  (vision)");
        QCOMPARE(runDray({"search", "nothing", "--fits", "--json"}).out, "[]\n");
        QCOMPARE(runDray({"search", "m", "--sort", "size"}).status, 2);
        QCOMPARE(runDray({"search"}).status, 2);
    }

    void aPageElsewhereGetsNoToken() {
        HubScene scene;
        publishForSearch(scene.hub);
        qputenv("HF_TOKEN", "secret");
        scene.hub.behave({.searchPageLength = 2, .pagesElsewhere = true});
        QCOMPARE(namesFound({"eye"}) + namesFound({"a/"}), "b/m-eye b/m-quiet-eye a/m-big a/m-plain ");
        namesFound({});
        QVERIFY(std::ranges::count(scene.hub.calls(), false, &FakeHub::Call::toHub) > 0);
        for (const FakeHub::Call& call : scene.hub.calls()) QCOMPARE(call.authorization.empty(), !call.toHub);
    }

    void anyReplyGivesSoundFacts() {
        QCOMPARE(hub::readFactsList(R"([{"id": "a/b"}, {"id": "../x"}, 7, {}])")->size(), 1U);
        QVERIFY(!hub::readFacts(R"({"id": "a/b"})")->foreign && !hub::readFactsList("{}"));
        QVERIFY(holds([] {
            std::string reply = R"({"id": "a/b")";
            for (const char* key : {"downloads", "gated", "tags", "gguf", "safetensors", "siblings", "cardData"}) {
                const char* value = *rc::gen::element(
                    "null", "-1", "1e99", "true", R"("auto")", "[]", R"([null, "license:x", {"rfilename": 1}])",
                    R"({"total": 18446744073709551615, "license": [7], "parameters": {"": 1, "F999": 99999999999999}})");
                reply += fmt::format(R"(, "{}": {})", key, value);
            }
            const auto facts = hub::readFacts(reply + '}');
            RC_ASSERT(facts && facts->downloads == 0U && facts->parameters < uint64_t{1} << 50);
        }));
    }

    void aPageHasOneOfferForEachQuantisation() {
        HubScene scene;
        scene.hub.publish("a/page", {{"README.md", "---\nlicense: mit\n---\n# M"},
                                     {"Q8_0/M-Q8_0-00001-of-00002.gguf", "12345"},
                                     {"Q8_0/M-Q8_0-00002-of-00002.gguf", "67890"},
                                     {"M-Q4_0.gguf", "1"},
                                     {"N-Q4_0.gguf", "12"},
                                     {"M.Q6_K.gguf.part1of2", "123"},
                                     {"M.Q6_K.gguf.part2of2", "456"},
                                     {"mtp-M-Q4_0.gguf", "d"},
                                     {"mmproj-F16.gguf", "p"}});
        const RepositoryPage page = readRepository(scene.hub.url() + "/a/page/tree/main/Q8_0");
        QCOMPARE(page.card + page.licence, "# Mmit");
        std::string rows;
        for (const Offer& offer : page.offers) rows += fmt::format("{} {} {}; ", offer.name, offer.bytes, offer.shards);
        QCOMPARE(rows, "a/page/M-Q4_0.gguf 2 1; a/page/N-Q4_0.gguf 3 1; a/page:Q6_K 6 2; a/page:Q8_0 11 2; ");
        QVERIFY(page.asked == 3U && page.offers[3].vision && !page.gated);
        DRAY_VERIFY_CONTAINS(verdictOn("a/page:Q6_K").reason, "raw parts");
        DRAY_VERIFY_ERROR(pullModel("a/page:Q6_K"), "raw parts");
    }

    void anOfferKnowsWhatIsHeld() {
        HubScene scene;
        FakeHub::Files files = {{"m-00001-of-00002.gguf", "one"}, {"m-00002-of-00002.gguf", "second"}};
        const std::string commit = scene.hub.publish("a/held", files);
        RepositoryPage page = readRepository("a/held");
        const auto holding = [&] { return std::pair(page.offers.at(0).held, page.offers.at(0).bytesToFetch); };
        QVERIFY(holding() == std::pair(Held::No, uint64_t{9}));
        const std::filesystem::path path = resolveModel(page.offers[0].name);
        refreshHoldings(page);
        QVERIFY(holding() == std::pair(Held::Yes, uint64_t{0}));

        files["m-00001-of-00002.gguf"] = "mend";
        files["mmproj.gguf"] = "p";
        scene.hub.publish("a/held", files);
        page = readRepository("a/held");
        QVERIFY(holding() == std::pair(Held::Outdated, uint64_t{5}));
        QVERIFY(findModel("a/held") == path);
        std::filesystem::remove(path);
        refreshHoldings(page);
        QVERIFY(holding() == std::pair(Held::Partly, uint64_t{5}));

        const Offer earlier = readRepository("hf.co/a/held/tree/" + commit).offers.at(0);
        QCOMPARE(readFile(resolveModel(earlier.name)), "one");
        QVERIFY(std::filesystem::exists(pullModel("a/held").parent_path() / "mmproj.gguf"));
    }

    void aCardLosesItsFrontMatterAndIsBounded() {
        const ModelCard card =
            readModelCard("\xEF\xBB\xBF\r\n--- \r\nlicense: other\r\nlicense_name: 'x'\r\n---\r\n# M");
        QCOMPARE(card.licence + card.markdown, "x# M");
        QCOMPARE(readModelCard("---\nA rule").markdown, "---\nA rule");
        QVERIFY(holds([] {
            const std::string text = textFrom({"---\n", "\n", "\r", "license:", "é", std::string(9000, ' ') + "模"});
            const std::string markdown = readModelCard(text).markdown;
            RC_ASSERT(markdown.size() <= ModelCard::kMostKept && QByteArrayView(markdown).isValidUtf8());
            RC_ASSERT(readModelCard("---\na: 1\n---\nM" + text).markdown.starts_with('M'));
        }));
    }

    void readingAheadGivesTheFilesOwnBytes() {
        std::string stretch;
        while (stretch.size() < 300'000) stretch += std::to_string(stretch.size());
        const auto familiar = std::make_shared<const std::string>(stretch);
        QVERIFY(holds([&] {
            const size_t kept = *rc::gen::element<size_t>(0, 5000, 299'000, stretch.size());
            const std::string file = std::string(*rc::gen::inRange(0, 90'000), '<') + stretch.substr(0, kept) +
                                     std::string(*rc::gen::inRange(1, 400'000), '>');
            const auto fetch = [&](uint64_t offset, uint64_t length) {
                RC_ASSERT(length > 0U && offset + length <= file.size());
                return file.substr(offset, length);
            };
            ReadAhead reader(file.size(), fetch, familiar);
            for (size_t at = 0; at < file.size(); at += *rc::gen::inRange(20'000, 120'000)) {
                std::string bytes(std::min<size_t>(60'000, file.size() - at), '\0');
                reader.read(at, std::as_writable_bytes(std::span(bytes)));
                RC_ASSERT(file.compare(at, bytes.size(), bytes) == 0);
            }
        }));
    }

    void aVerdictIsThePlanOfTheDownloadedModel() {
        HubScene scene;
        scene.publishShards("a/shards", tinyLlama(Format::F32, 4), 5);
        for (const auto& [family, variant] : {std::pair("llama", "llama3-new"), {"grok", "checkpoint"}}) {
            const Folder folder;
            scene.hub.publishFolder(std::string("a/") + family, tinyModelPath(family, variant, folder));
        }
        const Machine machine = machineWith(16 * kGiB);
        for (const char* name : {"a/shards", "a/llama", "a/grok"}) {
            const Verdict verdict = verdictOn(name);
            QVERIFY2(verdict.kind == Kind::InRam, verdict.reason.c_str());
            if (name == std::string("a/shards")) QVERIFY(scene.hub.weightBytesSent() < verdict.summary.bytes / 10);
            const ModelPlanner planner(resolveRunnableModel(name), {});
            QCOMPARE(verdict.summary.parameters, planner.summary().parameters);
            QCOMPARE(verdict.plan.ramBytes, planner.plan(machine, {}).ramBytes);
            QCOMPARE(verdict.plan.generatedPerSecond, planner.plan(machine, {}).generatedPerSecond);
        }
        QVERIFY(verdictOn("a/shards", machineWith(16 * kGiB, 8 * kGiB)).kind == Kind::OnGpu);
        const Verdict cramped = verdictOn("a/shards", machineWith(kMiB));
        QVERIFY(cramped.kind == Kind::TooLarge && !cramped.reason.empty());
    }

    void quantisationsShareTheirVocabulary() {
        HubScene scene;
        TinyModel renamed = wordyLlama(Format::Q8_0);
        renamed.keys.set("general.name", std::string("A name that moves the vocabulary"));
        // Its first tokens are the others', and so is the list of types where theirs ends, but it goes on.
        TinyModel longer = wordyLlama(Format::F16);
        auto tokens = std::get<std::vector<std::string>>(*longer.keys.find("tokenizer.ggml.tokens"));
        tokens[2000] += "12345678";
        longer.keys.set("tokenizer.ggml.tokens", tokens);
        scene.hub.publish("a/wordy", {{"m-Q4_0.gguf", wordyLlama(Format::Q4_0).bytes()},
                                      {"m-Q8_0.gguf", renamed.bytes()},
                                      {"m-F16.gguf", longer.bytes()}});
        const RepositoryPage page = readRepository("a/wordy");
        std::vector<uint64_t> fetched;
        for (const size_t index : {0, 1, 2, 0}) {
            const uint64_t before = scene.hub.weightBytesSent();
            const Verdict verdict = judge(page, page.offers[index], machineWith(16 * kGiB), {.context = 9999});
            QVERIFY2(verdict.kind == Kind::InRam, verdict.reason.c_str());
            fetched.push_back(scene.hub.weightBytesSent() - before);
        }
        QVERIFY(fetched[0] > kMiB && fetched[1] < kMiB / 4 && fetched[2] > kMiB && fetched[3] == 0);
    }

    void whatCannotRunIsNamedAndNotDownloaded() {
        HubScene scene;
        const auto changed = [](const char* key, const char* value) {
            TinyModel model = tinyLlama();
            model.keys.set(key, std::string(value));
            return model.bytes();
        };
        std::string oddType = tinyLlama().bytes();
        oddType[oddType.find("token_embd.weight") + 17 + 4 + 16] = 111;
        const std::map<std::string, std::string> cases = {
            {"\"mamba\"", changed("general.architecture", "mamba")},
            {"\"adapter\"", changed("general.type", "adapter")},
            {"\"rwkv\"", changed("tokenizer.ggml.model", "rwkv")},
            {"\"novel\"", changed("tokenizer.ggml.pre", "novel")},
            {"weight type 111", oddType},
            {"missing. Choose another", tinyLlama().bytes().substr(0, 500'000)}};
        for (const auto& [cause, bytes] : cases) {
            scene.hub.publish("a/odd", {{"m.gguf", bytes}});
            QVERIFY(verdictOn("a/odd").kind == Kind::Unsupported);
            DRAY_VERIFY_ERROR(resolveRunnableModel("a/odd"), cause);
        }
        QVERIFY(scene.hub.weightBytesSent() < kMiB && !findModel("a/odd"));

        const Folder folder;
        writeFile(tinyModelPath("llama", "plain-new", folder) / "tokenizer_config.json", "[");
        scene.hub.publishFolder("a/torn", folder.path());
        QVERIFY(verdictOn("a/torn").reason.starts_with("a/torn/tokenizer_config.json is not valid JSON"));
    }

    void aFaultOfTheHubIsNoVerdict() {
        HubScene scene;
        scene.hub.publish("a/gated", {{"m.gguf", tinyLlama().bytes()}});
        scene.hub.behave({.acceptedToken = "key"});
        const RepositoryPage page = readRepository("a/gated");
        const std::vector<std::optional<Verdict>> verdicts = {judge(page, page.offers[0], machineWith(16 * kGiB), {})};
        QVERIFY(page.gated && verdicts[0]->kind == Kind::Unknown && recommend(page, verdicts) == 0U);
        DRAY_VERIFY_CONTAINS(verdicts[0]->reason, "needs a token");

        qputenv("HF_TOKEN", "key");
        scene.hub.behave({.ignoresRanges = true, .acceptedToken = "key"});
        QVERIFY(judge(page, page.offers[0], machineWith(16 * kGiB), {}).kind == Kind::InRam);
    }

    void aStalledReadStops() {
        HubScene scene;
        scene.publishShards("a/stalled", tinyLlama(), 3);
        scene.hub.behave({.stallAt = 100});
        const std::stop_source stop;
        auto error = std::async([&] { return errorOf([&] { verdictOn("a/stalled", {}, stop.get_token()); }); });
        QTRY_VERIFY(scene.hub.weightBytesSent() > 0);
        stop.request_stop();
        DRAY_VERIFY_CONTAINS(error.get(), "topped");
    }

    void theRecommendationWeighsPlaceAndPrecision() {
        HubScene scene;
        scene.hub.publish("a/sizes", {{"m-IQ2_M.gguf", "22"},
                                      {"m-Q3_K_M.gguf", "3333"},
                                      {"m-Q4_K_M.gguf", "44444"},
                                      {"m-Q6_K.gguf", "6666666"}});
        const RepositoryPage page = readRepository("a/sizes");
        const auto bestOf = [&](std::initializer_list<Kind> kinds) {
            std::vector<std::optional<Verdict>> verdicts;
            for (const Kind kind : kinds) {
                verdicts.emplace_back(
                    Verdict{kind, {}, {}, {.parameters = 8, .bytes = page.offers[verdicts.size()].bytes}});
            }
            const auto best = recommend(page, verdicts);
            return best ? page.offers[*best].label : "none";
        };
        using enum Verdict::Kind;
        QCOMPARE(bestOf({InRam, InRam, InRam, InRam}), "Q4_K_M");
        QCOMPARE(bestOf({OnGpu, OnGpu, PartlyOnGpu, PartlyOnGpu}), "Q3_K_M");
        QCOMPARE(bestOf({OnGpu, PartlyOnGpu, PartlyOnGpu, FromDisk}), "Q4_K_M");
        QCOMPARE(bestOf({InRam, InRam, FromDisk, FromDisk}), "Q3_K_M");
        QCOMPARE(bestOf({Unsupported, FromDisk, FromDisk, Unknown}), "Q3_K_M");
        QCOMPARE(bestOf({Unsupported, TooLarge, TooLarge, TooLarge}), "none");
    }

    void aBareNameTakesWhatRunsOrWhatIsHeld() {
        HubScene scene;
        TinyModel odd = tinyLlama(Format::Q8_0);
        odd.keys.set("tokenizer.ggml.pre", std::string("novel"));
        scene.hub.publish("a/bare", {{"m-Q8_0.gguf", odd.bytes()},
                                     {"m-Q4_0.gguf", tinyLlama(Format::Q4_0).bytes()},
                                     {"m-F16.gguf", tinyLlama().bytes()}});
        const auto settled = [](const Machine& machine) {
            return settleName(hubEnvironment(), {"a/bare"}, Purpose::Run, {}, [&] { return machine; }).path;
        };
        QCOMPARE(settled(machineWith(16 * kGiB)), "m-Q4_0.gguf");
        scene.hub.publish("a/bare", {{"m-Q8_0.gguf", tinyLlama(Format::Q8_0, 8).bytes()},
                                     {"m-Q4_0.gguf", tinyLlama(Format::Q4_0, 8).bytes()},
                                     {"m-F16.gguf", tinyLlama(Format::F16, 8).bytes()}});
        QCOMPARE(settled(machineWith(16 * kGiB)), "m-Q8_0.gguf");
        const RepositoryPage page = readRepository("a/bare:Q4_0");
        const uint64_t snug = *std::ranges::partition_point(std::views::iota(1, 4096), [&](int size) {
            const Machine machine = machineWith(16 * kGiB, size * kMiB);
            return judge(page, page.offers[*page.asked], machine, {.context = 512}).kind != Kind::OnGpu;
        });
        QCOMPARE(settled(machineWith(16 * kGiB, snug * kMiB)), "m-Q4_0.gguf");
        resolveModel("a/bare:F16");
        QCOMPARE(settled(machineWith(16 * kGiB)), "m-F16.gguf");
    }

    void theCataloguesNamesLeadToTheModelAndItsProjector_data() {
        QTest::addColumn<QString>("title");
        QTest::addColumn<QString>("wanted");
        QTest::addColumn<QString>("others");
        QTest::newRow("unsloth") << "Qwen3.5 4B" << "mmproj-F16.gguf Qwen3.5-4B-Q4_K_M.gguf"
                                 << "mmproj-BF16.gguf mmproj-F32.gguf Qwen3.5-4B-UD-Q4_K_XL.gguf imatrix_unsloth.gguf";
        QTest::newRow("drafts") << "Gemma 4 E4B" << "mmproj-gemma-4-E4B-it-BF16.gguf gemma-4-E4B-it-Q4_0.gguf"
                                << "mmproj-gemma-4-E4B-it-Q8_0.gguf mtp-gemma-4-E4B-it-Q4_0.gguf "
                                   "dflash-gemma-4-E4B-it-Q4_0.gguf gemma-4-E4B-it-BF16.gguf";
        QTest::newRow("only a draft has the label")
            << "Gemma 4 12B" << "mmproj-gemma-4-12B-it-Q8_0.gguf gemma-4-12B-it-Q4_K_M.gguf"
            << "mtp-gemma-4-12B-it-Q4_0.gguf";
        QTest::newRow("shards") << "gpt-oss 120B"
                                << "gpt-oss-120b-mxfp4-00001-of-00002.gguf gpt-oss-120b-mxfp4-00002-of-00002.gguf"
                                << "eagle3-gpt-oss-120b-MXFP4.gguf";
    }

    void theCataloguesNamesLeadToTheModelAndItsProjector() {
        QFETCH(const QString, title);
        QFETCH(const QString, wanted);
        QFETCH(const QString, others);
        HubScene scene;
        const std::vector<CatalogueModel> catalogue = wholeCatalogue();
        const auto model = std::ranges::find(catalogue, title.toStdString(), &CatalogueModel::title);
        QVERIFY(model != catalogue.end());
        const Folder shelf;
        const QStringList names = wanted.split(' ') + others.split(' ');
        for (const QString& name : names) writeFile(shelf / name.toStdString(), name.toStdString());
        scene.hub.publishFolder(model->name.substr(0, model->name.find(':')), shelf.path());

        const std::filesystem::path folder = resolveModel(model->name).parent_path();
        for (const QString& name : names) {
            QCOMPARE(std::filesystem::exists(folder / name.toStdString()), wanted.split(' ').contains(name));
        }
    }

    void aCataloguesLabelFallsBackToTheNearestSize() {
        HubScene scene;
        const std::vector<CatalogueModel> catalogue = wholeCatalogue();
        for (const CatalogueModel& model : catalogue) QVERIFY(hub::parseModelName(model.name, scene.hub.url()));
        QVERIFY(catalogue.front().trial && catalogue.back().bytes > 500 * kGiB);

        const std::string repository = hub::parseModelName(catalogue.back().name, scene.hub.url())->repository;
        scene.hub.publish(repository, {{"m-Q2_K.gguf", "far"}, {"m-Q3_K.gguf", "nearer"}});
        QVERIFY(readRepository(catalogue.back().name).asked == 1U);
        QCOMPARE(readFile(resolveModel(catalogue.back().name)), "nearer");
        DRAY_VERIFY_ERROR(resolveModel(repository + ":Q5_0"), "It has: Q2_K, Q3_K");
    }
};

QTEST_GUILESS_MAIN(HubBrowserTest)

}  // namespace hub_browser_test

#include "hub_browser_test.moc"
