#include "inference/convert/convert.h"

#include <fmt/ranges.h>

#include <QRegularExpression>
#include <cstring>

#include "inference/convert/gguf_writer.h"
#include "inference/models/architecture.h"
#include "inference/platform/draft_file.h"
#include "inference/text/text_model.h"
#include "tests/inference/runtime/score.h"
#include "tests/support/property.h"
#include "tests/support/tiny_checkpoints.h"

namespace convert_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

// A copy of a tiny checkpoint, and a folder to convert it into.
struct Job {
    explicit Job(const std::string& family = "llama", const std::string& variant = "plain-new") {
        tinyModelPath(family, variant, source);
    }

    Conversion convert(const ConvertSettings& settings = {}, const Control& control = {}) const {
        return convertCheckpoint(source.path(), output, settings, control);
    }

    void replaceInWeights(std::string_view from, std::string_view to) const {
        std::string bytes = readFile(source / "model.safetensors");
        writeFile(source / "model.safetensors", bytes.replace(bytes.find(from), from.size(), to));
    }

    // Of the embedding table, in any 16- or 32-bit type but F16.
    void setFirstValue(float value) const {
        const Weight table = importModel(source.path()).weights.at("token_embd.weight");
        std::string bytes = readFile(source / "model.safetensors");
        encode(table.format, {&value, 1}, reinterpret_cast<std::byte*>(&bytes[table.extents.at(0).offset]));
        writeFile(source / "model.safetensors", bytes);
    }

    Folder source;
    Folder target;
    fs::path output = target / "model.gguf";
};

Floats logitsOf(const fs::path& path) {
    std::vector<Token> tokens(24);
    for (size_t at = 0; at < tokens.size(); ++at) tokens[at] = static_cast<Token>(at * 37 % 256);
    return score(Model::load(path, {.plan = {.devices = {"reference"}, .threads = 1}}), tokens, tokens.size());
}

std::vector<std::byte> contentsOf(const Weight& weight) {
    std::vector<std::byte> bytes(weight.bytes());
    weight.read(0, bytes);
    return bytes;
}

// GGUF's number for the type of a key's value.
uint32_t typeOfKey(const std::string& file, const std::string& key) {
    uint32_t type = 0;
    std::memcpy(&type, &file.at(file.find(key) + key.size()), sizeof type);
    return type;
}

}  // namespace

class ConvertTest : public QObject {
    Q_OBJECT

private slots:
    void keepsTheLogits_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("variant");
        for (const auto& family : fs::directory_iterator(dataPath("models"))) {
            if (!family.is_directory()) continue;
            for (const fs::path& config : filesIn(family.path(), ".json")) {
                const std::string name = family.path().filename().string();
                QTest::addRow("%s/%s", name.c_str(), config.stem().c_str()) << name.c_str() << config.stem().c_str();
            }
        }
    }

    void keepsTheLogits() {
        QFETCH(const QString, family);
        QFETCH(const QString, variant);
        const Job job(family.toStdString(), variant.toStdString());
        const QRegularExpression refused("^(gemma|gpt-oss|glm4moe|mistral3|qwen35|qwen3vl|qwen3moe/defaults)");
        if (refused.match(family + "/" + variant).hasMatch()) {
            DRAY_VERIFY_ERROR(job.convert(), architectureNameOf(importModel(job.source.path())));
            QVERIFY(fs::is_empty(job.target.path()));
            return;
        }
        // Only F32 holds FP8 times its scales exactly.
        job.convert({.type = family.contains("fp8") ? std::optional(Format::F32) : std::nullopt, .threads = 2});
        DRAY_VERIFY_BELOW(largestDifference(logitsOf(job.output), logitsOf(job.source.path())), 1e-4);

        const ModelSource file = openModel(job.output);
        const std::string text = "<|im_start|>ab é 12";
        QCOMPARE(Tokenizer(file).encode(text, Tokenizer::Specials::AsTokens),
                 Tokenizer(openModel(job.source.path())).encode(text, Tokenizer::Specials::AsTokens));
        for (const auto& [key, value] : file.metadata.entries()) {
            QVERIFY2(!key.starts_with("config.") && !key.ends_with("half_pairing"), key.c_str());
        }
        for (const auto& [name, weight] : file.weights) {
            QVERIFY2(name.find("gate_up") == std::string::npos && name.find("kv_b") == std::string::npos, name.c_str());
        }
    }

    void writesWhatLlamaCppsConverterDoes() {
        for (const char* family : {"qwen2", "qwen3", "qwen3moe", "glm-flash"}) {
            const Job job(family, "published");
            job.convert();
            const ModelSource ours = openModel(job.output);
            ModelSource theirs = openModel(dataPath("models") / family / "converted.gguf");
            std::erase_if(theirs.weights,
                          [](const auto& entry) { return entry.first.starts_with("blk.2."); });  // a draft
            QCOMPARE(ours.weights.size(), theirs.weights.size());
            for (const auto& [name, weight] : theirs.weights) {
                QCOMPARE(ours.weights.at(name).shape, weight.shape);
                QVERIFY2(ours.weights.at(name).readFloats() == weight.readFloats(), name.c_str());
            }
            for (const auto& [key, value] : theirs.metadata.entries()) {
                if (!key.starts_with(architectureNameOf(theirs)) || key.ends_with("block_count") ||
                    key.ends_with("predict_layers"))
                    continue;
                QVERIFY2(ours.metadata.has(key) && *ours.metadata.find(key) == value, key.c_str());
            }
        }
    }

    void roundsMatricesAndNothingElse() {
        const Job job("kimi-k25", "checkpoint");
        const Job widened("kimi-k25", "checkpoint");
        widened.convert({.type = Format::F32, .widens = true});
        const ModelSource exact = openModel(widened.output);
        // Each type's step, as a share of a block's largest value.
        for (const auto& [type, step] : {std::pair{Format::F16, 0x1p-10},
                                         {Format::BF16, 0x1p-7},
                                         {Format::Q8_0, 1.0 / 127},
                                         {Format::Q4_0, 1.0 / 7}}) {
            job.convert({.type = type, .widens = true});
            for (const auto& [name, weight] : openModel(job.output).weights) {
                const bool kept = weight.shape.size() == 1 || name.ends_with("ffn_gate_inp.weight");
                const bool fits = weight.columns() % infoOf(type).blockValues == 0;
                QCOMPARE(weight.format, kept ? Format::F32 : fits ? type : Format::F16);
                const Floats values = exact.weights.at(name).readFloats();
                DRAY_VERIFY_BELOW(largestDifference(weight.readFloats(), values),
                                  step * largestDifference(values, Floats(values.size())));
            }
        }
    }

    void int4KeepsItsBytes() {
        const Job job("kimi-k25", "checkpoint");
        const ModelSource checkpoint = importModel(job.source.path());
        for (const Format type : kConvertTypes) {
            DRAY_VERIFY_CONTAINS(fmt::format("{}", fmt::join(job.convert({type}).notes, " ")), "without loss");
            const ModelSource file = openModel(job.output);
            for (const char* name : {"blk.1.ffn_gate_exps.weight", "blk.1.ffn_down_exps.weight"}) {
                QCOMPARE(file.weights.at(name).format, Format::Q4_0);
                QVERIFY(contentsOf(file.weights.at(name)) == contentsOf(checkpoint.weights.at(name)));
            }
        }
    }

    void fp8BecomesBf16() {
        const Conversion result = Job("deepseek-fp8", "checkpoint").convert();
        DRAY_VERIFY_CONTAINS(result.notes.at(0), "FP8 tensors became BF16");
    }

    void writesTheTypesThatLlamaCppReads() {
        const Job job;
        writeFile(job.source / "chat_template.jinja", "{{ messages[0].content }}!");
        writeFile(job.source / "generation_config.json", R"({"top_k": 5, "temperature": 1, "eos_token_id": [258]})");
        job.convert();
        const std::string bytes = readFile(job.output);
        for (const auto& [key, type] : {std::pair{"llama.block_count", 4U},
                                        {"llama.rope.freq_base", 6U},
                                        {"general.sampling.top_k", 5U},
                                        {"general.sampling.temp", 6U},
                                        {"tokenizer.ggml.add_bos_token", 7U}}) {
            QCOMPARE(typeOfKey(bytes, key), type);
        }
        const TextModel text(openModel(job.output), std::nullopt);
        QVERIFY(text.hasChatTemplate() && text.isEnd(258) && text.recommendedSampling().topK == 5);
    }

    void anyHeaderIsReadBack() {
        const Folder folder;
        QVERIFY(holds([&](int64_t whole, float real, const std::string& text, const std::vector<int64_t>& list) {
            Metadata keys;
            keys.set("whole", whole);
            keys.set("real", real);
            keys.set("text", text);
            keys.set("list", list);
            const GgufHeader header = makeGgufHeader(keys, {});
            writeFile(folder / "keys.gguf", header.bytes);
            RC_ASSERT(openModel(folder / "keys.gguf").metadata.entries() == keys.entries());
        }));
    }

    void aFailureLeavesNothingBehind() {
        const Job missing;
        missing.replaceInWeights("model.layers.1.mlp.up_proj", "model.layers.1.mlp.no_proj");
        DRAY_VERIFY_ERROR(missing.convert(), "lacks the tensor blk.1.ffn_up");
        QVERIFY(fs::is_empty(missing.target.path()));

        const Job job;
        job.setFirstValue(1e5);
        DRAY_VERIFY_ERROR(job.convert({Format::F16}), "--type BF16");
        job.setFirstValue(INFINITY);
        DRAY_VERIFY_ERROR(job.convert({Format::Q8_0}), "Tensor model.embed_tokens.weight holds");
        fs::remove(job.source / "tokenizer.json");
        DRAY_VERIFY_ERROR(job.convert(), "tokenizer.json");
        QVERIFY(fs::is_empty(job.target.path()));
    }

    void aStopKeepsTheOlderFile() {
        const Job job;
        job.convert({Format::Q8_0});
        const std::string older = readFile(job.output);
        std::stop_source stop;
        DRAY_VERIFY_ERROR(job.convert({}, {stop.get_token(), [&](const Progress&) { stop.request_stop(); }}),
                          "Stopped");
        QCOMPARE(readFile(job.output), older);
        QVERIFY(!fs::exists(job.output.string() + ".partial"));
    }

    void replacesOnlyGgufFiles() {
        Job job;
        fs::create_symlink(job.source / "model.safetensors", job.output);
        DRAY_VERIFY_ERROR(job.convert(), "left alone");
        job.output = job.source / "config.json";
        DRAY_VERIFY_ERROR(job.convert(), "left alone");
        job.output = job.target.path();
        DRAY_VERIFY_ERROR(job.convert(), "not a file's name");
        job.output = job.target / "absent/model.gguf";
        DRAY_VERIFY_ERROR(job.convert(), "Cannot write");

        job.output = job.source / "model.gguf";
        writeFile(job.source / "model.gguf.partial", std::string(1 << 20, 'x'));  // from a process that was killed
        for (const Format type : {Format::F32, Format::F16}) {
            const uint64_t bytes = job.convert({type}).model.bytes;
            QCOMPARE(fs::file_size(job.output), bytes);
        }
        DRAY_VERIFY_ERROR(convertCheckpoint(job.output, job.output, {}), "GGUF model already");
    }

    void needsTheRoomAndTheName() {
        const Job job;
        DRAY_VERIFY_ERROR(DraftFile(job.output, uint64_t{1} << 60), "free");
        QVERIFY(fs::is_empty(job.target.path()));
        const DraftFile other(job.output, 1);
        DRAY_VERIFY_ERROR(job.convert(), "Another process");
    }
};

QTEST_APPLESS_MAIN(ConvertTest)

}  // namespace convert_test

#include "convert_test.moc"
