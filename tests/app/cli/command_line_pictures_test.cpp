#include "inference/formats/container_file.h"
#include "tests/app/cli/dray_process.h"
#include "tests/support/lone_home.h"
#include "tests/support/numbers.h"
#include "tests/support/tiny_model.h"
#include "tests/support/tiny_pdf.h"

namespace command_line_pictures_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

class CommandLinePicturesTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        useLoneHome(folder_ / "home");
        qunsetenv("HF_HOME");
        qunsetenv("HF_HUB_CACHE");
        fs::copy(dataPath("vision/150x60.png"), picture_);
        fs::create_directory(folder_ / "kimi");
        QCOMPARE(runDray({"convert", checkpoint_, folder_ / "m.gguf"}).status, 0);
        fs::rename(folder_ / "m.gguf", model_);
        fs::copy(dataPath("vision/kimi/mmproj.gguf"), projector_);
        TinyModel blind = tinyLlama();
        blind.keys.set("general.name", std::string("Blind"));
        blind.write(blind_);
    }

    void encodesAsTransformersDoes() {
        const ContainerFile expected = readSafetensors(dataPath("vision/kimi/expected.safetensors"));
        const Floats rows = std::ranges::find(expected.weights, "150x60", &Weight::name)->readFloats();
        const std::string output = folder_ / "rows.npy";
        for (const std::string& model : {checkpoint_, model_, projector_}) {
            fs::remove(output);
            const Outcome outcome = runDray({"encode", model, "--image", picture_, "--output", output, "--json"});
            DRAY_VERIFY_CONTAINS(outcome.err, picture_ + ": 150 x 60, seen at 150 x 60, 18 tokens");
            QCOMPARE(outcome.object()["tokens"], 18);
            DRAY_VERIFY_CONTAINS(readFile(output), "'shape': (18, 32)");
            DRAY_VERIFY_BELOW(largestDifference(floatsIn(output), rows), 2e-2);
        }
        VERIFY_FAILS(runDray({"encode", blind_, "--image", picture_, "-o", output}), "--projector");
        QCOMPARE(floatsIn(output).size(), rows.size());
    }

    void inspectPairsByMetadata() {
        QCOMPARE(runDray({"inspect", model_, "--json"}).object()["vision"], true);
        QCOMPARE(runDray({"inspect", checkpoint_, "--json"}).object()["vision"], true);
        QCOMPARE(runDray({"inspect", blind_, "--json"}).object()["vision"], false);
    }

    void eachPictureEntersThePrompt() {
        const auto promptTokens = [&](const std::string& model, int pictures) {
            std::vector<std::string> words = {"run", model, "What?", "-n", "2", "--json"};
            while (pictures-- > 0) words.insert(words.end(), {"--image", picture_});
            return runDray(words).object()["prompt_tokens"].toInt();
        };
        const int cost = promptTokens(model_, 1) - promptTokens(model_, 0);
        QVERIFY(cost > 18);
        QCOMPARE(promptTokens(checkpoint_, 2), promptTokens(model_, 0) + 2 * cost);
    }

    void aChatEncodesAPictureOnce() {
        const std::vector<std::string> words = {"run", model_, "-n", "2", "--temp", "0", "--json"};
        const Outcome chat = runDray(words, "/image '" + picture_ + "'\nWhat?\nAnd?\n/clear\nWhat?\n");
        QCOMPARE(chat.status, 0);
        QCOMPARE(QString::fromStdString(chat.err).count("18 tokens"), 1);
        const int first = chat.line(0)["prompt_tokens"].toInt();
        QVERIFY(chat.line(1)["reused_tokens"].toInt() >= first);
        QVERIFY(chat.line(2)["prompt_tokens"].toInt() < first - 18);

        std::vector<std::string> flagged = words;
        flagged.insert(flagged.end(), {"--image", picture_});
        QCOMPARE(runDray(flagged, "What?\n").object()["tokens"], chat.line(0)["tokens"]);
        VERIFY_FAILS(runDray(words, "/image none.png\nWhat?\n"), "none.png does not exist");
    }

    void attachesDocumentsAndPictures() {
        DRAY_NEEDS_PDF();
        const auto reply = [&](std::vector<std::string> words, const std::string& input = {}) {
            words.insert(words.begin(), {"run", model_, "-n", "4", "--temp", "0", "--json"});
            const QJsonObject object = runDray(words, input).object();
            return std::pair(object["prompt_tokens"].toInt(), object["tokens"].toArray());
        };
        const std::string text = folder_ / "a.txt";
        const std::string pdf = folder_ / "b.pdf";
        writeFile(text, "caf\xE9\r\n");
        writeFile(pdf, tinyPdf({"tea"}));
        const auto typed =
            reply({"Attached file: a.txt\n```\ncafé\n```\n\nAttached file: b.pdf\n```\ntea\n```\n\nWhat?", "--image",
                   picture_});
        QVERIFY(typed.first > 18);
        QVERIFY(reply({"What?", "--attach", text, "--attach", picture_, "--attach", pdf}) == typed);
        QVERIFY(reply({"--attach", text}, "/attach " + pdf + "\n/attach " + picture_ + "\nWhat?\n") == typed);
        VERIFY_FAILS(runDray({"run", folder_ / "none.gguf", "Hi", "--attach", folder_ / "no.txt"}),
                     "no.txt does not exist");
    }

    void refusesBeforeTheWork() {
        writeFile(folder_ / "cut.png", readFile(picture_).substr(0, 200));
        VERIFY_FAILS(runDray({"run", folder_ / "none.gguf", "Hi", "--image", folder_ / "cut.png"}),
                     "cut.png is cut short");
        VERIFY_FAILS(runDray({"run", blind_, "Hi", "--image", picture_}), "cannot see");
        VERIFY_FAILS(runDray({"run", model_, "Hi", "--projector", folder_ / "none.gguf"}), "none.gguf");
        VERIFY_FAILS(runDray({"run", blind_, "Hi", "--mmproj", projector_}), "projector");

        const Outcome full = runDray({"run", model_, "Hi", "--image", picture_, "--context", "16"});
        VERIFY_FAILS(full, "costs 18 tokens, and the context holds 16. Raise --context");
        DRAY_VERIFY_CONTAINS(full.err, "--detail");
        QVERIFY(full.err.find("seen at") == std::string::npos);
    }

private:
    Folder folder_;
    std::string checkpoint_ = dataPath("vision/kimi/checkpoint");
    std::string model_ = folder_ / "kimi/m.gguf";
    std::string projector_ = folder_ / "kimi/eyes.gguf";
    std::string blind_ = folder_ / "kimi/blind.gguf";
    std::string picture_ = folder_ / "снимок #1.jpg";
};

QTEST_GUILESS_MAIN(CommandLinePicturesTest)

}  // namespace command_line_pictures_test

#include "command_line_pictures_test.moc"
