#include "app/cli/arguments.h"
#include "app/cli/commands.h"
#include "app/cli/llama_spellings.h"
#include "app/cli/pictures.h"
#include "app/cli/terminal.h"
#include "app/cli/values.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace cli_arguments_test {

using namespace dray;
using namespace dray::cli;

namespace {

Arguments parse(const std::string& line) {
    const std::vector<std::string_view> words = splitList(line, " ");
    return *parseArguments({words.begin(), words.end()});
}

std::string usageErrorOf(const std::string& line) {
    try {
        parse(line);
    } catch (const UsageError& error) {
        return error.what();
    }
    return "(accepted)";
}

}  // namespace

class CliArgumentsTest : public QObject {
    Q_OBJECT

private slots:
    void readsTheLoadingFlags() {
        const Arguments arguments = parse(
            "plan m --device reference,cpu --split 1,3 --context 010 --threads 3 --kv-type q8_0 "
            "--memory 1.5G --set a=b=c --set d= --template t.jinja --json");
        QVERIFY(arguments.command == planCommand && arguments.json);
        const LoadSettings expected{
            .plan = {{"reference", "cpu"}, {1, 3}, {}, {}, 10, 3, uint64_t{3} << 29, CacheType::Q8},
            .overrides = {{"a", "b=c"}, {"d", ""}}};
        QVERIFY(arguments.load == expected);
        QCOMPARE(arguments.templateFile, "t.jinja");
    }

    void takesLlamaCppsSpellings() {
        const Arguments run = parse(
            "run -hf a/b -sys Be -p Hi -n 7 --temp 0.5 -c 64 -t 2 -ngl 99 -ctk q8_0 -ctv=q8_0 -cmoe --n-cpu-moe 3 "
            "-ot .ffn_.*_exps.=CPU --jinja -fa on -b 8 -ub 8 --parallel 1 --no-warmup --special -ts 1,1 "
            "--chat-template-file t --rope-scaling yarn --yarn-orig-ctx 32");
        QCOMPARE(run.model, "a/b");
        QVERIFY(run.run.system == "Be" && run.run.prompt == "Hi" && run.templateFile == "t");
        QVERIFY(run.run.generation.maxTokens == 7 && run.run.generation.sampling.temperature == 0.5F);
        const LoadSettings expected{
            .plan = {.split = {1, 1},
                     .gpuLayers = 99,
                     .cpuExperts = kAllLayers,
                     .context = 64,
                     .threads = 2,
                     .cacheType = CacheType::Q8},
            .overrides = {{"rope.scaling.type", "yarn"}, {"rope.scaling.original_context_length", "32"}}};
        QVERIFY(run.load == expected);

        const Arguments automatic = parse("run -m m.gguf -fa Hi -n -1 -c 0 -t -1 -ngl -1 --seed -1");
        QVERIFY(automatic.model == "m.gguf" && automatic.run.prompt == "Hi" && automatic.load == LoadSettings());
        QVERIFY(!automatic.run.generation.maxTokens && !automatic.run.generation.sampling.seed);

        const Arguments bench = parse("bench -m m -p 0 -n 5");
        QVERIFY(bench.bench.prompt == 0 && bench.bench.generate == 5 && bench.bench.repeat == 3);

        const std::string shared = " -m m -c 64 -n 5 -sys Be --temp 0.6 --min-p 0.01 --repeat-last-n -1 --seed 3";
        for (const char* command : {"run", "plan", "bench"}) QCOMPARE(parse(command + shared).load.plan.context, 64);
    }

    void readsThePictureFlags() {
        const Arguments run = parse("run m Hi --image a.png --image=b.jpg --detail low -mm p.gguf");
        QVERIFY(run.pictures.files == std::vector<std::string>({"a.png", "b.jpg"}));
        QVERIFY(run.pictures.detail == Detail::Low && run.load.projector == "p.gguf" && run.run.prompt == "Hi");
        QVERIFY(parse("encode m --image a -o b").pictures.detail == Detail::Full);
        QCOMPARE(parse("run m --no-mmproj Hi").run.prompt, "Hi");
        for (const char* line : {"run m --no-mmproj", "plan m --no-vision", "bench m", "logits m --tokens 1 -o f"}) {
            QVERIFY2(!parse(line).load.sees, line);
        }
        DRAY_VERIFY_CONTAINS(usageErrorOf("run m --detail high"), "low, medium or full");
        DRAY_VERIFY_CONTAINS(usageErrorOf("run m --image a --raw"), "--raw");
        DRAY_VERIFY_CONTAINS(usageErrorOf("run m --image a --no-vision"), "--no-vision");
        DRAY_VERIFY_CONTAINS(usageErrorOf("encode m -o f"), "--image");
    }

    void readsAPathAsTerminalsTypeIt() {
        for (const char* typed : {" /a b/it's é.png ", "'/a b/it'\\''s é.png' ", "\"/a b/it's é.png\"",
                                  "/a\\ b/it\\'s\\ é.png", "file:///a%20b/it%27s%20%C3%A9.png"}) {
            QCOMPARE(pathFromTyped(typed), "/a b/it's é.png");
        }
        QVERIFY(test::holds([](const std::string& name) {
            std::string quoted = "'/none/";
            for (const char c : name) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
            RC_ASSERT(pathFromTyped(quoted + "' ") == "/none/" + name);
        }));
    }

    void readsThePlacementFlags() {
        const Arguments plan = parse("plan m --gpus 24G,8G --gpu-layers all --cpu-experts 3 --device vulkan:1,0a1b-2c");
        QVERIFY((plan.imaginedGpus == std::vector{uint64_t{24} << 30, uint64_t{8} << 30}));
        const PlanSettings expected{.devices = {"vulkan:1", "0a1b-2c"}, .gpuLayers = kAllLayers, .cpuExperts = 3};
        QVERIFY(plan.load.plan == expected);
        QCOMPARE(parse("run m -ngl 0").load.plan.gpuLayers, 0);
        QCOMPARE(parse("run m --cpu-moe").load.plan.cpuExperts, kAllLayers);
        QCOMPARE(parse("run m --n-cpu-moe 7").load.plan.cpuExperts, 7);
        QCOMPARE(parse(R"(run m -ot blk\.([0-9]|1[01])\.ffn_.*_exps=CPU)").load.plan.cpuExperts, 12);
    }

    void textStaysText() {
        for (const char* text : {"list", "[a,b]", "-ngl", "--jinja", "--", "a=b", "", "-5 + 3?", "- one\n- two"}) {
            const Arguments flagged = *parseArguments({"run", "m", "--system", text, "-p", text, "--stop", text});
            QVERIFY2(flagged.run.system == text && flagged.run.prompt == text, text);
            QVERIFY2(flagged.run.generation.stopStrings == std::vector<std::string>{text}, text);
            QVERIFY2(parseArguments({"run", "m", "--", text})->run.prompt == text, text);
            QVERIFY2(parseArguments({"run", "--", "m", text})->run.prompt == text, text);
        }
        for (const char* text :
             {"list", "run", "[a,b]", "", "-5 + 3?", "- one\n- two", "-how so?", "--json or --xml?", "-n is a=b"}) {
            QVERIFY2(parseArguments({"run", "m", text})->run.prompt == text, text);
        }
    }

    void namesWhatIsWrong() {
        const std::vector<std::pair<std::string, std::string>> cases = {
            {"model.gguf", "not a subcommand"},
            {"run", "MODEL is missing"},
            {"template", "MODEL is missing"},
            {"plan a -m b", "twice"},
            {"run m one two three", "\"two\" was not expected. Put a prompt of several words in quotes."},
            {"inspect m --threads 2", "\"--threads\" was not expected."},
            {"run m --raw --system x", "--raw leaves out"},
            {"history lost", "lost"},
            {"run m one -p two", "twice"},
            {"run m --colour", "--colour"},
            {"run m --temperature nan", "--temperature"},
            {"run m --max-tokens 99999999999999999999", "--max-tokens"},
            {"run m --reasoning lots", "--reasoning"},
            {"run m -ctk q4_0", "f16 or q8_0"},
            {"run m -ngl", "-ngl needs a value"},
            {"run m -ot attn=CUDA0", "experts"},
            {"run m -ot (exps=CPU", "experts"},
            {"run m -ngl most", "--gpu-layers"},
            {"plan m --gpus 24G,big", "--gpus"},
            {"run m --gpus 24G", "--gpus"},
            {"devices --device vulkan:0", "--check"},
            {"plan m --memory lots", "--memory"},
            {"plan m --set x", "KEY=VALUE"},
            {"bench m --repeat 0", "--repeat"},
            {"logits m --tokens 1", "--output"},
            {"history", "subcommand"},
        };
        for (const auto& [line, cause] : cases) DRAY_VERIFY_CONTAINS(usageErrorOf(line), cause);
    }

    void sizesReadBack() {
        QVERIFY(test::holds([] {
            const auto count = *rc::gen::inRange<uint64_t>(1, 100'000);
            const int power = *rc::gen::inRange(1, 5);
            const std::string unit = std::string(" kMgT").substr(power, 1) + *rc::gen::element("", "B", "iB", "b");
            RC_ASSERT(readSize("--memory", std::to_string(count) + unit) == count << (10 * power));
        }));
    }

    void respellingTwiceChangesNothingMore() {
        QVERIFY(test::holds([] {
            const auto word = rc::gen::element<std::string>("-ngl", "-ngl=1", "-fa", "on", "-cmoe", "-b", "--",
                                                            "--system", "x", "", "=");
            auto words = *rc::gen::container<std::vector<std::string>>(word);
            words.emplace_back("last");
            const auto takesValue = [](const std::string& flag) {
                return flag == "--system" || flag == "--gpu-layers" || flag == "--cpu-experts";
            };
            const Respelling once = respellLlamaFlags(words, takesValue);
            RC_ASSERT(respellLlamaFlags(once.words, takesValue).words == once.words);
        }));
    }

    void noTextCanCommandATerminal() {
        QCOMPARE(inertText("é\t中\r\n\x1B[2J\xC2\x9B\x9B\a"), "é\t中\n\uFFFD[2J\uFFFD\uFFFD\uFFFD");
        QVERIFY(test::holds([](const std::string& bytes) {
            const std::string text = inertText(bytes);
            const QString decoded = QString::fromStdString(text);
            RC_ASSERT(decoded.toStdString() == text);
            for (const QChar c : decoded) RC_ASSERT(c == '\n' || c == '\t' || c.category() != QChar::Other_Control);
        }));
    }
};

QTEST_APPLESS_MAIN(CliArgumentsTest)

}  // namespace cli_arguments_test

#include "cli_arguments_test.moc"
