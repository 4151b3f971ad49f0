#include "tests/app/cli/dray_process.h"
#include "tests/support/real_model.h"
#include "tests/support/support.h"

namespace real_model_chat_test {

using namespace dray::test;

class RealModelChatTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (!realModelPath()) QSKIP("HuggingFaceTB/SmolLM2-135M-Instruct is not in the Hugging Face cache.");
        for (const char* name : {"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME"}) qunsetenv(name);
        qputenv("HF_HUB_OFFLINE", "1");
        qputenv("DRAY_HOME", home_.path().c_str());
        model_ = qEnvironmentVariable("DRAY_TEST_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct").toStdString();
    }

    void saysParis() {
        const Outcome outcome = runDray({"run", model_, "What is the capital of France?", "--temperature", "0"});
        QCOMPARE(outcome.err, "");
        QCOMPARE(outcome.status, 0);
        DRAY_VERIFY_CONTAINS(outcome.out, "Paris");
        QVERIFY(outcome.out.find("<|im_end|>") == std::string::npos);
    }

    void aSecondTurnCostsOnlyItsNewTokens() {
        const Outcome outcome = runDray({"run", model_, "--temperature", "0", "--max-tokens", "40", "--json"},
                                        "What is the capital of France?\nAnd of Italy?\n");
        const QJsonObject first = outcome.line(0);
        QCOMPARE(first["stop"], "end");
        QCOMPARE(outcome.line(1)["reused_tokens"], first["prompt_tokens"].toInt() + first["tokens"].toArray().size());
        QVERIFY2(outcome.line(1)["text"].toString().contains("Rome"), outcome.out.c_str());
    }

private:
    Folder home_;
    std::string model_;
};

QTEST_GUILESS_MAIN(RealModelChatTest)

}  // namespace real_model_chat_test

#include "real_model_chat_test.moc"
