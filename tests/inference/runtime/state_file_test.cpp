// Sequences that are saved to disk and restored, against those that never stopped.

#include <nlohmann/json.hpp>

#include "inference/runtime/generate.h"
#include "inference/runtime/sequence.h"
#include "tests/support/property.h"
#include "tests/support/support.h"
#include "tests/support/tiny_checkpoints.h"
#include "tests/support/tiny_model.h"

namespace state_file_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

std::vector<Token> someTokens(int count, int salt = 0) {
    std::vector<Token> tokens(count);
    for (int i = 0; i < count; ++i) tokens[i] = (i * i + 7 * i + salt) % 61;
    return tokens;
}

std::shared_ptr<const Model> load(const fs::path& path, int context = 256, CacheType type = CacheType::F16) {
    return Model::load(path, {.plan = {.devices = {"cpu"}, .context = context, .cacheType = type}});
}

Floats nextLogits(Sequence& sequence) {
    const std::span<const float> logits = sequence.append(someTokens(3, 5));
    return {logits.begin(), logits.end()};
}

}  // namespace

class StateFileTest : public QObject {
    Q_OBJECT

    size_t restoredBy(const std::shared_ptr<const Model>& model) const {
        Sequence sequence(model);
        sequence.restore(file_);
        return sequence.tokens().size();
    }

    Folder folder_;
    const fs::path file_ = folder_ / "chat.state";
    const fs::path llama_ = tinyLlama().write(folder_ / "llama.gguf");
    const std::shared_ptr<const Model> model_ = load(llama_);

private slots:
    void init() { fs::remove(file_); }

    void goesOnAsIfItHadNeverStopped_data() {
        QTest::addColumn<QString>("family");
        for (const char* family : {"granite", "glm-flash", "gemma4-e", "qwen35"}) QTest::newRow(family) << family;
    }

    // Long enough for a window's ring to wrap.
    void goesOnAsIfItHadNeverStopped() {
        QFETCH(const QString, family);
        const Folder folder;
        const fs::path path = tinyModelPath(family.toStdString(), "converted", folder);
        Sequence first(load(path, 1024));
        first.append(someTokens(300));
        first.save(file_, kGiB);
        first.append(someTokens(500, 1));
        first.keepCheckpoint();
        first.append(someTokens(30, 2));
        first.save(file_, kGiB);
        QVERIFY(fs::file_size(file_) <= first.savedBytes());

        Sequence second(load(path, 1024));
        second.append(someTokens(70, 3));
        second.restore(file_);
        QVERIFY(std::ranges::equal(second.tokens(), first.tokens()));
        QCOMPARE(nextLogits(second), nextLogits(first));
        for (Sequence* each : {&first, &second}) each->rewind(800);
        QCOMPARE(second.tokens().size(), 800);
        QCOMPARE(nextLogits(second), nextLogits(first));
    }

    void followsAnEdit() {
        Sequence sequence(model_);
        sequence.append(someTokens(200));
        sequence.save(file_, kGiB);
        sequence.rewind(100);
        sequence.append(someTokens(40, 9));
        sequence.save(file_, kGiB);
        QCOMPARE(fs::file_size(file_), sequence.savedBytes());
        Sequence other(model_);
        other.restore(file_);
        QCOMPARE(nextLogits(other), nextLogits(sequence));
    }

    void keepsWithinItsLimitAndTheContext() {
        Sequence sequence(model_);
        sequence.append(someTokens(200));
        sequence.save(file_, kGiB);
        QCOMPARE(restoredBy(load(llama_, 100)), 100);
        QCOMPARE(restoredBy(load(llama_, 128)), 128);
        QCOMPARE(restoredBy(model_), 200);
        sequence.save(file_, sequence.savedBytes() * 2 / 3);
        QCOMPARE(restoredBy(model_), 128);
    }

    void isOfNoUseToAnotherModelOrOtherSettings() {
        const fs::path path = tinyLlama().write(folder_ / "other.gguf");
        Sequence sequence(load(path));
        sequence.append(someTokens(100));
        const auto restoredAfresh = [&](const std::shared_ptr<const Model>& model) {
            sequence.save(file_, kGiB);
            return restoredBy(model);
        };
        QCOMPARE(restoredAfresh(load(path)), 100);
        QCOMPARE(restoredAfresh(load(path, 256, CacheType::Q8)), 0);
        QCOMPARE(
            restoredAfresh(Model::load(path, {.plan = {.devices = {"cpu"}}, .overrides = {{"rope.freq_base", "500"}}})),
            0);
        fs::last_write_time(path, fs::last_write_time(path) + std::chrono::seconds(1));
        QCOMPARE(restoredAfresh(load(path)), 0);
    }

    void whatIsDamagedIsComputedAgain() {
        const std::vector<Token> tokens = someTokens(200);
        Sequence whole(model_);
        whole.append(tokens);
        whole.save(file_, kGiB);
        const std::string sound = readFile(file_);
        QVERIFY(holds([&] {
            const auto at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, sound.size()));
            std::string bytes = sound;
            if (*rc::gen::arbitrary<bool>()) {
                bytes.resize(at);
            } else {
                bytes[at] = static_cast<char>(bytes[at] ^ *rc::gen::inRange(1, 256));
            }
            writeFile(file_, bytes);
            Sequence sequence(model_);
            sequence.restore(file_);
            RC_ASSERT(sequence.tokens().size() == at / (sound.size() / 4) * 64);
            RC_ASSERT(std::ranges::equal(sequence.tokens(), std::span(tokens).first(sequence.tokens().size())));
            whole.save(file_, kGiB);
            RC_ASSERT(readFile(file_) == sound);
        }));
    }

    void anAbsentFileChangesNothingAndAnUnwritableOneThrows() {
        Sequence sequence(model_);
        sequence.append(someTokens(10));
        sequence.restore(file_);
        QCOMPARE(sequence.tokens().size(), 10);
        QVERIFY_THROWS_EXCEPTION(Error, sequence.save(folder_ / "absent/chat.state", kGiB));
    }

    void readsAheadAsFarAsTheUsersWords() {
        Json chat = Json::parse(R"({"messages": [{"role": "system", "content": "Be brief, and be kind."}]})");
        Sequence sequence(model_);
        readAhead(sequence, chat, {}, {});
        const auto ahead = static_cast<int>(sequence.tokens().size());
        QVERIFY(ahead > 22);
        chat["messages"].push_back({{"role", "user"}, {"content", "Hello"}});
        QCOMPARE(generateReply(sequence, chat, {.maxTokens = 1}, {}).reusedTokens, ahead);
    }
};

QTEST_APPLESS_MAIN(StateFileTest)

}  // namespace state_file_test

#include "state_file_test.moc"
