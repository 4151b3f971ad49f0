#include <fcntl.h>
#include <unistd.h>

#include <QScopeGuard>
#include <csignal>

#include "app/history/history.h"
#include "app/settings/folders.h"
#include "app/settings/settings.h"
#include "downloader/part_files.h"
#include "tests/app/cli/dray_process.h"
#include "tests/support/fake_hub.h"
#include "tests/support/lone_home.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

namespace command_line_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

constexpr size_t kVocabulary = 260;

// Every logit is 0, so its greedy reply is the zero byte, without end.
TinyModel endlessModel() {
    TinyModel model = tinyLlama();
    std::ranges::fill(std::ranges::find(model.tensors, "output_norm.weight", &TinyTensor::name)->bytes, '\0');
    return model;
}

}  // namespace

class CommandLineTest : public QObject {
    Q_OBJECT

private slots:
    void init() {
        folder_.emplace();
        hub_.emplace();
        hub_->use(path("hf"));
        useLoneHome(path("home"));
        model_ = tinyLlama().write(path("tiny.gguf"));
    }

    void convertsACheckpoint() {
        const std::string checkpoint = path("checkpoint");
        writeFile(checkpoint + "/config.json", readFile(dataPath("models/llama/plain-new.json")));
        fs::copy(dataPath("models/tokenizer.json"), checkpoint);
        VERIFY_FAILS(runDray({"convert", checkpoint, path("out.gguf")}), "no .gguf or .safetensors file");
        fs::copy(dataPath("models/llama/model.safetensors"), checkpoint);
        QCOMPARE(runDray({"convert", checkpoint}).status, 2);
        QCOMPARE(runDray({"convert", checkpoint, path("out.gguf"), "--type", "Q4_K_M"}).status, 2);

        const Outcome done = runDray({"convert", checkpoint, path("out.gguf"), "--type", "q8_0", "--json"});
        DRAY_VERIFY_CONTAINS(done.err, "Converting 100%");
        DRAY_VERIFY_CONTAINS(done.err, "do not fill blocks of Q8_0");
        QCOMPARE(done.object()["bytes"].toInteger(), fs::file_size(path("out.gguf")));
        QCOMPARE(runDray({"run", path("out.gguf"), "ab", "--raw", "-n", "2"}).status, 0);
    }

    void separatesHelpFromWrongUsage() {
        const Outcome help = runDray({"run", "--help"});
        QCOMPARE(help.status, 0);
        DRAY_VERIFY_CONTAINS(help.out, "--max-tokens");
        const Outcome wrong = runDray({"run", model_, "--colour"});
        QCOMPARE(wrong.status, 2);
        QCOMPARE(wrong.out, "");
        VERIFY_FAILS(runDray({"run", model_, "Hi", "--device", "cuda:0"}), "cuda:0");
    }

    void inspectsAndPlans() {
        const QJsonObject summary = runDray({"inspect", folder_->path(), "--json"}).object();
        QCOMPARE(summary["architecture"], "llama");
        QCOMPARE(summary["bytes"], static_cast<qint64>(fs::file_size(model_)));
        QCOMPARE(summary["tensors"], static_cast<int>(tinyLlama().tensors.size()));
        QCOMPARE(summary["context"], 512);
        QCOMPARE(summary["vision"], false);

        const Outcome plan = runDray({"plan", "-m", model_, "-c", "256", "-ngl", "99", "--jinja", "--json"});
        QCOMPARE(plan.object()["fits"], true);
        QCOMPARE(plan.object()["context"], 256);
        QCOMPARE(plan.object()["gpu_bytes"], QJsonValue(QJsonArray()));
        QCOMPARE(runDray({"plan", model_, "--json"}).object()["kv_bytes"], plan.object()["kv_bytes"].toInt() * 2);
        DRAY_VERIFY_CONTAINS(plan.err, "--jinja is ignored");
        QCOMPARE(runDray({"plan", model_, "--memory", "1M", "--json"}).object()["fits"], false);
        QCOMPARE(runDray({"devices", "--json"}).array()[0].toObject()["id"], "cpu");
        QVERIFY(runDray({"devices", "--check", "--json"}).array()[0].toObject()["bytes_per_second"].toDouble() > 0);
        QVERIFY(fs::exists(path("home/dray/measurements.json")));
    }

    void plansForImaginedGpus() {
        const auto plan = [&](std::vector<std::string> words) {
            words.insert(words.begin(), {"plan", model_, "--gpus", "24G,8G"});
            return runDray(words);
        };
        const QJsonObject shared = plan({"-ts", "1,1", "-ngl", "99", "--json"}).object();
        QCOMPARE(shared["gpu_bytes"].toArray().size(), 2);
        QVERIFY(shared["gpu_bytes"][0].toInteger() > 0 && shared["gpu_bytes"][1].toInteger() > 0);
        QCOMPARE(shared["gpu_layers"], 2);
        QCOMPARE(plan({"--gpu-layers", "1", "--json"}).object()["gpu_layers"], 1);
        QCOMPARE(plan({"-ngl", "0", "--json"}).object()["gpu_bytes"].toArray(), QJsonArray({0, 0}));
        const std::string table = plan({}).out;
        for (const char* part : {"may take", "24.0 GiB", "8.0 GiB", "RAM"})
            QVERIFY2(table.find(part) != std::string::npos, part);
    }

    void runsOnASoftwareGpuAndSurvivesItsFaults() {
        const auto unset = qScopeGuard([] { qunsetenv("DRAY_VULKAN"); });
        qputenv("DRAY_VULKAN", "unchecked");
        QJsonObject gpu;
        for (const auto& device : runDray({"devices", "--json"}).array()) {
            if (device.toObject()["name"].toString().startsWith("llvmpipe")) gpu = device.toObject();
        }
        if (gpu.isEmpty()) QSKIP("Mesa's lavapipe is not installed.");
        QCOMPARE(gpu["kind"], "software");
        const std::string model = endlessModel().write(path("endless.gguf"));
        const auto run = [&](const QByteArray& fault) {
            qputenv("DRAY_VULKAN", "unchecked," + fault);
            return runDray({"run", model, "ab", "--raw", "--temp", "0", "-n", "200", "--device",
                            gpu["uuid"].toString().toStdString()});
        };
        const Outcome replanned = run("fail-allocation=1");
        QCOMPARE(replanned.status, 0);
        DRAY_VERIFY_CONTAINS(replanned.err, "Note: ");

        const Outcome lost = run("lose-after=100");
        QCOMPARE(lost.status, 1);
        QVERIFY(lost.out.size() > 1 && lost.out.size() < 200 && lost.out.ends_with('\n'));
        DRAY_VERIFY_CONTAINS(lost.err, "--device cpu");
    }

    void tokenizes() {
        QCOMPARE(runDray({"tokenize", model_, "--json"}).out, "[]\n");
        QCOMPARE(runDray({"tokenize", model_, "--json", "--special"}, "ab<|im_end|>").out, "[256,259]\n");
        QCOMPARE(runDray({"tokenize", model_, "--json"}, "ab<|im_end|>").array().size(), 11);
        QCOMPARE(runDray({"tokenize", model_}, std::string("\xFF\xFE"
                                                           "a\0b\0",
                                                           6))
                     .out,
                 "256\n");
    }

    void rendersTemplatesExactly() {
        const std::string input =
            R"({"messages": [{"role": "user", "content": "é"}], "add_generation_prompt": true, "x": 7})";
        QVERIFY(runDray({"template", model_}, input)
                    .out.ends_with("<|im_start|>user\né<|im_end|>\n<|im_start|>assistant\n"));
        writeFile(path("t.jinja"), "\uFEFF{{ x }}\r\n{{ messages[0].content }}");
        QCOMPARE(runDray({"template", "--file", path("t.jinja")}, "\uFEFF" + input).out, "7\né");
        writeFile(path("T.JSON"), R"({"chat_template": "{{ messages | length }}"})");
        QCOMPARE(runDray({"template", "--file", path("T.JSON")}, "[1, 2]").out, "2");

        VERIFY_FAILS(runDray({"template", model_}, "{\"messages\": "), "Standard input is not valid JSON");
        VERIFY_FAILS(runDray({"template", model_}, "7"), "must be an object");
        VERIFY_FAILS(runDray({"template", model_}, std::string(100'000, '[')), "nested");
        writeFile(path("broken.jinja"), "fine\n{% if %}");
        VERIFY_FAILS(runDray({"run", model_, "Hi", "--template", path("broken.jinja")}), "line 2");
    }

    void writesLogitsForEveryPosition() {
        const auto logits = [&](const std::string& file, std::vector<std::string> more) {
            more.insert(more.begin(), {"logits", model_, "--output", path(file), "--tokens"});
            return runDray(more, "[5, 6, 7]\n");
        };
        QCOMPARE(logits("whole.npy", {"5,6,7"}).status, 0);
        QCOMPARE(logits("single.npy", {"-", "--batch", "1", "--device", "reference,cpu", "--split", "1,1"}).status, 0);
        // As numpy.save writes it.
        const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (3, 260), }";
        QCOMPARE(readFile(path("whole.npy")).substr(0, kNpyHeaderBytes),
                 std::string("\x93NUMPY\1\0v\0", 10) + header + std::string(117 - header.size(), ' ') + '\n');
        const std::vector<float> whole = floatsIn(path("whole.npy"));
        const std::vector<float> single = floatsIn(path("single.npy"));
        QCOMPARE(whole.size(), 3 * kVocabulary);
        QCOMPARE(single.size(), whole.size());
        const float largest = std::ranges::max(whole);
        QVERIFY(largest > 0);
        for (size_t at = 0; at < whole.size(); ++at) QVERIFY(std::abs(whole[at] - single[at]) < largest / 100);

        VERIFY_FAILS(logits("whole.npy", {"5,260", "--batch", "1"}), "260");
        QCOMPARE(floatsIn(path("whole.npy")), whole);
        QVERIFY(!fs::exists(path("whole.npy.partial")));
        VERIFY_FAILS(logits("absent/x.npy", {"5"}), "Cannot write");
        VERIFY_FAILS(logits("x.npy", {"5,6,7", "--context", "2"}), "context of 3");
        QCOMPARE(logits("x.npy", {"5,x"}).status, 2);
    }

    void benchmarks() {
        const QJsonObject both = runDray({"bench", model_, "-p", "9", "-n", "3", "--depth", "5", "--json"}).object();
        for (const char* key : {"prompt_per_second", "generated_per_second", "load_seconds", "peak_ram_bytes"}) {
            QVERIFY2(both[key].toDouble() > 0, key);
        }
        QCOMPARE(runDray({"bench", model_, "--prompt", "0", "--generate", "2", "--json"}).object()["prompt_per_second"],
                 0);
    }

    void streamsWhatJsonReports() {
        const std::vector<std::string> words = {"run", model_, "-", "--max-tokens", "12", "--seed", "3", "--verbose"};
        std::vector<std::string> withJson = words;
        withJson.emplace_back("--json");
        const Outcome streamed = runDray(words, "Hi\nthere");
        const QJsonObject reply = runDray(withJson, "Hi\nthere").object();
        QVERIFY(!reply["tokens"].toArray().isEmpty());
        QCOMPARE(QString::fromStdString(streamed.out).trimmed(), reply["text"].toString().trimmed());
        DRAY_VERIFY_CONTAINS(streamed.err, "kv cache");
    }

    void stopsAtItsLimits() {
        endlessModel().write(model_);
        const QJsonObject reply = runDray({"run", model_, "ab", "--raw", "--temp", "0", "-n", "3", "--json"}).object();
        QCOMPARE(reply["tokens"].toArray(), QJsonArray({0, 0, 0}));
        QCOMPARE(reply["stop"], "length");
        const Outcome full = runDray({"run", model_, "Hi", "--temp", "0", "-c", "64", "--json"});
        QCOMPARE(full.object()["stop"], "length");
        DRAY_VERIFY_CONTAINS(full.err, "context of 64 tokens is full");
        VERIFY_FAILS(runDray({"run", model_, std::string(100, 'x'), "-c", "64"}), "context holds 64");
    }

    void chatsLineByLine() {
        endlessModel().write(model_);
        const Outcome chat =
            runDray({"run", model_, "--temp", "0", "-n", "2", "--json"}, "\uFEFFHi\r\n\nHi\n/clear\nHi\n/exit\nHi\n");
        QCOMPARE(chat.status, 0);
        QCOMPARE(std::ranges::count(chat.out, '\n'), 3);
        QVERIFY(chat.line(1)["reused_tokens"].toInt() > chat.line(0)["prompt_tokens"].toInt());
        QCOMPARE(chat.line(2)["prompt_tokens"], chat.line(0)["prompt_tokens"]);

        const Outcome wide =
            runDray({"run", model_, "--temp", "0", "-n", "2", "--json"}, std::string("\xFF\xFEH\0i\0\n\0H\0i\0", 12));
        for (const int turn : {0, 1}) QCOMPARE(wide.line(turn)["prompt_tokens"], chat.line(turn)["prompt_tokens"]);
    }

    void anInterruptStopsTheReplyButNotTheChat() {
        endlessModel().write(model_);
        DrayProcess process;
        process.launch({"run", model_, "--temp", "0", "-c", "100000", "-t", "1"});
        process.write("Hi\n");
        QVERIFY(process.waitForReadyRead(DrayProcess::kPatience));
        kill(static_cast<pid_t>(process.processId()), SIGINT);
        const Outcome outcome = process.finish("/help\n");
        QCOMPARE(outcome.status, 0);
        QVERIFY(outcome.err.starts_with("Ctrl+C stops a reply"));
    }

    void aClosedPipeIsAnErrorAndNoSignal() {
        DrayProcess process;
        process.setChildProcessModifier([] {
            std::array<int, 2> ends{};
            if (pipe(ends.data()) != 0) _exit(3);
            close(ends[0]);
            dup2(ends[1], STDOUT_FILENO);
        });
        process.launch({"inspect", model_});
        VERIFY_FAILS(process.finish(), "Cannot write to standard output");
    }

    void messagesForAClosedStreamStayOutOfFiles() {
        DrayProcess process;
        process.setChildProcessModifier([] { close(STDERR_FILENO); });
        process.launch({"logits", model_, "--tokens", "5", "--output", path("x.npy"), "--verbose"});
        QCOMPARE(process.finish().status, 0);
        QCOMPARE(fs::file_size(path("x.npy")), kNpyHeaderBytes + kVocabulary * sizeof(float));
    }

    void saysWhatATemplateMakesOfReasoning() {
        const auto noteFor = [&](const std::string& setting) {
            writeFile(path("t.jinja"), "{{ messages[0].content }}{{ " + setting + " }}");
            return runDray({"run", model_, "Hi", "-n", "0", "--reasoning", "low", "--template", path("t.jinja")}).err;
        };
        DRAY_VERIFY_CONTAINS(noteFor("1"), "--reasoning has no effect");
        DRAY_VERIFY_CONTAINS(noteFor("enable_thinking"), "only on or off");
        QCOMPARE(noteFor("reasoning_effort"), "");
    }

    void aTerminalGetsNoControlCharacters() {
        endlessModel().write(model_);
        QFile terminal;
        QVERIFY(terminal.open(posix_openpt(O_RDWR | O_NOCTTY), QFile::ReadOnly | QFile::Unbuffered,
                              QFile::AutoCloseHandle));
        QCOMPARE(unlockpt(terminal.handle()), 0);
        DrayProcess process;
        process.setStandardOutputFile(ptsname(terminal.handle()));
        process.launch({"run", model_, "Hi", "--temp", "0", "-n", "2"});
        QCOMPARE(process.finish().status, 0);
        QCOMPARE(terminal.read(100), "\uFFFD\uFFFD\r\n");
    }

    void namesWhatIsWrongWithAFile() {
        const std::string whole = readFile(model_);
        TinyModel unknown = tinyLlama();
        unknown.keys.set("general.architecture", std::string("novel\x1B[2J"));
        const std::vector<std::pair<std::string, std::string>> cases = {
            {"", "empty"},
            {whole.substr(0, 100), "truncated"},
            {whole.substr(0, whole.size() - 1024), "truncated"},
            {"%PDF-1.7\n" + std::string(2000, 'x'), "not a GGUF"},
            {whole.substr(0, 8) + std::string(16, '\x7F') + whole.substr(24), "damaged"},
            {unknown.bytes(), "novel\uFFFD"},
        };
        for (const auto& [bytes, cause] : cases) {
            writeFile(model_, bytes);
            VERIFY_FAILS(runDray({"run", model_, "Hi"}), cause);
        }
        const std::string pointer = path("m-00001-of-00002.gguf");
        writeFile(pointer,
                  "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') + "\nsize 12345\n");
        VERIFY_FAILS(runDray({"inspect", pointer}), "placeholder");
        VERIFY_FAILS(runDray({"inspect", path("absent.gguf")}), "no file or folder");
    }

    void pullsAndThenWorksWithNoNetwork() {
        hub_->publish("a/m", {{"m-F16.gguf", readFile(model_)}});
        const Outcome pulled = runDray({"pull", "a/m", "--json"});
        DRAY_VERIFY_CONTAINS(pulled.err, "Downloading a/m: ");

        qputenv("HF_ENDPOINT", FakeHub::deadUrl().c_str());
        QCOMPARE(runDray({"run", "a/m", "Hi", "-n", "1"}).status, 0);
        const QJsonArray listed = runDray({"list", "--json"}).array();
        QCOMPARE(listed.size(), 1);
        QCOMPARE(listed[0].toObject()["name"], "a/m:F16");
        QCOMPARE(listed[0].toObject()["path"], pulled.object()["path"]);
        VERIFY_FAILS(runDray({"run", "a/other", "Hi"}), "Cannot reach");
        QCOMPARE(runDray({"remove", "a/m", "--json"}).out, "[]\n");
    }

    void aPullSurvivesKillsAndInterrupts() {
        std::string weights;
        while (weights.size() < 1'000'000) weights += std::to_string(weights.size());
        hub_->publish("a/m", {{"m.gguf", weights}});
        for (const uint64_t bytes : {100'001, 300'002, 500'003, 700'004}) {
            const bool killed = bytes % 2 == 1;
            hub_->behave({.stallAt = bytes});
            DrayProcess process;
            process.launch({"pull", "a/m"});
            QTRY_COMPARE_WITH_TIMEOUT(partialBytes(), bytes, DrayProcess::kPatience);
            kill(static_cast<pid_t>(process.processId()), killed ? SIGKILL : SIGINT);
            QCOMPARE(process.finish().status, killed ? -1 : 1);
        }
        QVERIFY(readFile(runDray({"pull", "a/m", "--json"}).object()["path"].toString().toStdString()) == weights);
        QCOMPARE(hub_->weightBytesSent(), weights.size());
    }

    void withNoDisplayItChatsOnTheTrialModel() {
        TinyModel model = endlessModel();
        model.keys.set("llama.context_length", int64_t{64});
        hub_->publish("HuggingFaceTB/SmolLM2-135M-Instruct", {{"m.gguf", model.bytes()}});
        const Outcome first = runDray({"--json"}, "Hi\n");
        DRAY_VERIFY_CONTAINS(first.err, "the small trial model");
        QVERIFY(first.object()["prompt_tokens"].toInt() > 0);

        DRAY_VERIFY_CONTAINS(runDray({}).err, "with HuggingFaceTB/SmolLM2-135M-Instruct");
        app::saveSettings(app::settingsFile(), {.lastModel = model_});
        DRAY_VERIFY_CONTAINS(runDray({}).err, "with " + model_);
    }

    void aDisplayThatFailsIsAnErrorAndNoSignal() {
        DrayProcess process;
        process.launch({}, "absent");
        VERIFY_FAILS(process.finish(), "The window cannot be shown");
    }

    void listsTheHistory() {
        QCOMPARE(runDray({"history", "list", "--json"}).out, "[]\n");
        app::History(app::historyFile())
            .save({.id = "c", .title = "Tea \"é\"", .leaf = "m", .messages = {{.id = "m"}}});
        QCOMPARE(runDray({"history", "list", "--json"}).out,
                 "[{\"id\":\"c\",\"title\":\"Tea \\\"é\\\"\",\"messages\":1}]\n");
    }

    void importsSearchesAndExportsTheHistory() {
        QCOMPARE(runDray({"history", "search", "tea", "--json"}).out, "[]\n");
        const std::string trip = "[{\"id\":\"trip\",\"title\":\"Café trip\",\"messages\":5}]\n";
        const Outcome imported = runDray({"history", "import", dataPath("exchange/chatgpt.json"), "--json"});
        QCOMPARE(imported.out, trip);
        DRAY_VERIFY_CONTAINS(imported.err, "1 added");
        QCOMPARE(runDray({"history", "search", "paris", "NEAR", "--json"}).out, trip);  // in a branch that is not shown
        DRAY_VERIFY_CONTAINS(runDray({"history", "search", "東京"}).out, "In 東京 😀");
        QCOMPARE(runDray({"history", "search", "tea", "--json"}).out, "[]\n");

        QCOMPARE(runDray({"history", "export", path("all.json"), "--json"}).out, trip);
        DRAY_VERIFY_CONTAINS(runDray({"history", "import", path("all.json")}).err,
                             "0 added, 0 updated, 1 already here");
        QCOMPARE(runDray({"history", "export", path("one.md"), "--conversation", "trip"}).status, 0);
        QVERIFY(readFile(path("one.md")).starts_with("# Café trip\n"));
        VERIFY_FAILS(runDray({"history", "export", path("one.md"), "--conversation", "lost"}), "\"lost\"");
        VERIFY_FAILS(runDray({"history", "import", path("one.md")}), "neither JSON nor a ZIP");
        QCOMPARE(runDray({"history", "import"}).status, 2);
    }

private:
    std::string path(const std::string& name) const { return (*folder_ / name).string(); }

    uint64_t partialBytes() const {
        std::error_code absent;
        const fs::directory_iterator blobs(path("hf/hub/models--a--m/blobs"), absent);
        if (blobs == fs::directory_iterator()) return 0;
        const fs::path hash = blobs->path().stem().stem();
        return dray::hub::PartFiles(blobs->path().parent_path() / hash).read(UINT64_MAX).written.bytes();
    }

    std::optional<Folder> folder_;
    std::optional<FakeHub> hub_;
    std::string model_;
};

QTEST_GUILESS_MAIN(CommandLineTest)

}  // namespace command_line_test

#include "command_line_test.moc"
