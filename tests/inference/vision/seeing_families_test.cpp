// The Qwen and Gemma encoders, alone and with their language models, against transformers and llama.cpp's converter.

#include "inference/backends/backends.h"
#include "inference/backends/vulkan/counters.h"
#include "inference/convert/recode.h"
#include "inference/formats/weight_views.h"
#include "inference/vision/description.h"
#include "inference/vision/projector.h"
#include "tests/inference/vision/scene.h"
#include "tests/support/property.h"
#include "tests/support/software_gpu.h"

namespace seeing_families_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

constexpr std::array kFamilies{"qwen3vl", "qwen35", "gemma3", "gemma4_small", "gemma4_large", "gemma4_unified"};
// Wide, tall, square, enlarged, shrunk, and at full detail.
constexpr std::array kViews{"150x60 low", "61x155 low", "100x100 low", "20x9 medium", "700x450 low", "90x60 full"};
constexpr double kExact = 1e-4;
constexpr double kClose = 2e-2;  // other backends keep keys and values in F16, and these rows reach about 5

Detail detailNamed(const QString& name) {
    return name == "low" ? Detail::Low : name == "medium" ? Detail::Medium : Detail::Full;
}

// Those that the oracle keeps.
Floats someRows(const Encoder& encoder, const QString& view) {
    constexpr int kKeptRows = 8;
    const EncodedPicture all = encoder.encode(drawn(view.section(' ', 0, 0)), detailNamed(view.section(' ', 1)));
    const int64_t width = encoder.sight().width();
    Floats rows;
    for (int row = 0; row < all.layout.rows(); row += all.layout.rows() / kKeptRows + 1) {
        rows.insert(rows.end(), all.rows.begin() + row * width, all.rows.begin() + (row + 1) * width);
    }
    return rows;
}

double errorOf(const Family& family, const Encoder& encoder, const char* view = kViews[0]) {
    return largestDifference(someRows(encoder, view), family.expected.at(view));
}

// Small ones are as likely as large ones.
int64_t numberOfBits(int64_t least, int mostBits) {
    const int bits = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, mostBits + 1));
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, int64_t{1} << bits));
}

// For layouts alone. A tiny Gemma 4's table of positions is too short for a strip, and a real one is not.
Sight withRealTable(const QString& name) {
    ModelSource source = openGgufSet(dataPath("vision") / name.toStdString() / "mmproj.gguf");
    if (name.startsWith("gemma4")) source.weights.at("v.position_embd.weight").shape[1] = 1120;
    return Sight(source);
}

// The oracle's question about two pictures.
struct Question {
    explicit Question(const std::shared_ptr<const Model>& model) : sequence(model) {
        settings.maxTokens = 3;
        settings.sampling.temperature = 0;
        settings.pictures = {see(drawn("150x60")), see(drawn("61x155"))};
    }

    std::shared_ptr<const EncodedPicture> see(const Picture& picture) const {
        return std::make_shared<const EncodedPicture>(sequence.model().encoder()->encode(picture, Detail::Low));
    }

    // Gives the last logits, and notes the prompt, with -1 for a picture's rows, and how much of it was held.
    Floats read() {
        const Model& model = sequence.model();
        const PromptPictures pictures{model.encoder()->sight().description().marks, settings.pictures};
        const Prompt whole = model.text().chatPrompt({{"messages", messages}}, {}, model.plan().context, {}, pictures);
        prompt.clear();
        for (const Token token : whole.tokens) prompt.push_back(static_cast<float>(std::max(token, -1)));
        held = sequence.keepPrefixOf(whole.tokens);
        const std::span rest = std::span(whole.tokens).subspan(held);
        const auto logits = sequence.append(rest, {}, std::span(whole.pictureRows).last(countPictureRows(rest)));
        return {logits.begin(), logits.end()};
    }

    Sequence sequence;
    GenerationSettings settings;
    Json messages = Json::parse(R"([{"role": "user", "content": [{"type": "text", "text": "Is"}, {"type": "image"},
        {"type": "text", "text": "the same as"}, {"type": "image"}, {"type": "text", "text": "or not?"}]}])");
    Floats prompt;
    size_t held = 0;
};

void addFamiliesWith(std::initializer_list<const char*> variants) {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("variant");
    for (const char* name : kFamilies) {
        for (const char* variant : variants) QTest::addRow("%s %s", name, variant) << name << variant;
    }
}

}  // namespace

class SeeingFamiliesTest : public QObject {
    Q_OBJECT

private slots:
    void gridsAreTheMakers() {
        const Json all = Json::parse(readFile(dataPath("vision/grids.json")));
        for (const auto& [name, details] : all.items()) {
            const Sight sight = withRealTable(QString::fromStdString(name));
            for (const auto& [detail, cases] : details.items()) {
                for (const Json& expected : cases) {
                    const auto run = sight.layout({expected[0], expected[1]}, detailNamed(detail.c_str())).runs.at(0);
                    QCOMPARE((Json{expected[0], expected[1], run.columns, run.rows / run.columns}).dump(),
                             expected.dump());
                }
            }
        }
    }

    void everySizeFitsTheRoomThatIsReserved() {
        for (const char* name : {"qwen3vl", "gemma3", "gemma4_large", "gemma4_unified"}) {
            const Sight sight = withRealTable(name);
            const EncoderDescription& encoder = sight.description();
            QVERIFY(holds([&] {
                const Size size{static_cast<int>(numberOfBits(1, 17)), static_cast<int>(numberOfBits(1, 17))};
                int coarser = 1;
                for (const Detail detail : {Detail::Low, Detail::Medium, Detail::Full}) {
                    const int rows = sight.layout(size, detail).rows();
                    RC_ASSERT(rows >= std::exchange(coarser, rows));
                    RC_ASSERT(rows * encoder.cellSide * encoder.cellSide <= encoder.mostPatches);
                }
            }));
        }
    }

    void aStripStaysWithinAShortTable() {
        const auto encoder = Encoder::load(dataPath("vision/gemma4_large/mmproj.gguf"), on("cpu"));
        QCOMPARE(encoder->encode(drawn("2x900"), Detail::Full).layout.rows(), 64 / 3);
    }

    void embeddingsAreTransformers_data() { addFamiliesWith({"reference", "cpu"}); }
    void embeddingsAreTransformers() {
        QFETCH(const QString, name);
        QFETCH(const QString, variant);
        const Family family(name);
        for (const fs::path& path : {family.checkpoint, family.projector}) {
            const auto encoder = Encoder::load(path, on(variant.toStdString()));
            // The reference takes a second over a Gemma 4 tower's larger budgets.
            const bool brief = variant == "reference" && (name == "gemma4_small" || name == "gemma4_large");
            for (const char* view : kViews) {
                if (brief && !QString(view).endsWith("low")) continue;
                DRAY_VERIFY_BELOW(errorOf(family, *encoder, view), variant == "reference" ? kExact : kClose);
            }
        }
    }

    // Each new pipeline costs lavapipe a second, so the rest is left to DRAY_EVERY_PICTURE=1.
    void embeddingsAreTransformersOnVulkan() {
        const auto found = softwareGpu("validate,reverse,unchecked");
        if (!found) QSKIP("Mesa's lavapipe is not installed.");
        const auto keepsPipelines = makeBackend(found->gpu.id, {}, 1)->allocate(1);
        const bool all = qEnvironmentVariableIsSet("DRAY_EVERY_PICTURE");
        for (const QString name : kFamilies) {
            if (!all && (name == "qwen35" || name == "gemma3" || name == "gemma4_large"))
                continue;  // no operation is theirs alone
            const Family family(name);
            for (const fs::path& path : {family.projector, family.checkpoint}) {
                if (!all && path == family.checkpoint) continue;
                const auto encoder = Encoder::load(path, on(found->gpu.id));
                for (const char* view : std::span(kViews).first(all ? kViews.size() : 1))
                    DRAY_VERIFY_BELOW(errorOf(family, *encoder, view), kClose);
            }
        }
        QCOMPARE(vulkan::counters().validationMessages, 0);
    }

    // The other expectations are with Pillow's filter.
    void torchvisionsFilterComesCloseToo() {
        const Family family("gemma4_unified");
        const Floats rows = someRows(*Encoder::load(family.checkpoint, on("cpu")), "700x450 low");
        DRAY_VERIFY_BELOW(1 - leastCosine(rows, family.expected.at("torchvision"), 16), 1e-3);
    }

    void projectorsOfEveryType() {
        for (const char* name : kFamilies) {
            const Family family(name);
            for (const Format type : {Format::F32, Format::BF16, Format::Q8_0}) {
                int changed = 0;
                const fs::path path = family.projectorWith([&](ModelSource& source) {
                    for (auto& [tensor, weight] : source.weights) {
                        if (weight.format != Format::F16 || weight.columns() % infoOf(type).blockValues != 0) continue;
                        weight = recoded(weight, type);
                        ++changed;
                    }
                });
                QVERIFY(changed > 0);
                const auto encoder = Encoder::load(path, on("cpu"));
                const Floats rows = someRows(*encoder, kViews[0]);
                DRAY_VERIFY_BELOW(1 - leastCosine(rows, family.expected.at(kViews[0]), encoder->sight().width()),
                                  type == Format::Q8_0 ? 1e-3 : 1e-5);
            }
        }
    }

    // Real Gemma 4 towers leave F16's range. Keys and values are cached only after their norms.
    void largeActivationsDoNotOverflow() {
        const Family family("gemma4_large");
        const fs::path path = family.projectorWith([](ModelSource& source) {
            constexpr float kFactor = 1 << 20;
            const QRegularExpression grows("attn_[kv]\\.|_post_norm|patch_embd|position_embd|std_bias");
            for (auto& [name, weight] : source.weights) {
                if (QString::fromStdString(name).contains(grows))
                    weight = mapped(weight, [](float x) { return x * kFactor; });
            }
        });
        DRAY_VERIFY_BELOW(errorOf(family, *Encoder::load(path, on("cpu"))), kClose);
    }

    void readsOldGemma3ProjectorsWithUpAndDownExchanged() {
        const Family family("gemma3");
        const fs::path old = family.projectorWith([](ModelSource& source) {
            for (auto& [name, weight] : source.weights) {
                if (name.find("ffn_up") == std::string::npos) continue;
                std::swap(weight, source.weights.at(QString::fromStdString(name).replace("up", "down").toStdString()));
            }
        });
        DRAY_VERIFY_BELOW(errorOf(family, *Encoder::load(old, on("reference"))), kExact);
    }

    void readsOtherSpellingsOfTensors() {
        const auto check = [](const char* name, const char* from, const char* to) {
            const Family family(name);
            ModelSource source = openCheckpoint(family.checkpoint);
            int changed = 0;
            for (const auto& [tensor, weight] : std::exchange(source.weights, {})) {
                const std::string other =
                    QString::fromStdString(tensor).replace(QRegularExpression(from), to).toStdString();
                source.weights[other] = weight;
                changed += other == tensor ? 0 : 1;
            }
            QVERIFY2(changed > 0, from);
            const Encoder encoder(Sight(importProjector(source)), makeBackend("cpu", {}, 1), {});
            DRAY_VERIFY_BELOW(errorOf(family, encoder), kClose);
        };
        check("gemma3", "^(vision_tower|multi_modal_projector)", "model.\\1");
        check("gemma3", "vision_model\\.", "");
        check("qwen35", "^model\\.visual", "model.language_model.visual");
        check("gemma4_unified", "vision_embedder", "embed_vision");
        check("gemma4_unified", "embed_vision\\.embedding", "embed_vision.multimodal_embedder.embedding");
    }

    void aQwenCheckpointSetsItsOwnLimits() {
        const Family family("qwen35");
        changeJson(family.checkpoint / "preprocessor_config.json", "/max_pixels", 100 * 8 * 8);
        changeJson(family.checkpoint / "preprocessor_config.json", "/min_pixels", 4 * 8 * 8);
        const Sight sight = Sight::open(family.checkpoint);
        QCOMPARE(sight.layout({640, 640}, Detail::Full).rows(), 100);
        QCOMPARE(sight.layout({8, 8}, Detail::Full).rows(), 4);
    }

    void inconsistenciesAreNamed() {
        const auto without = [](const char* name, const char* tensor) {
            const Family family(name);
            DRAY_VERIFY_ERROR(
                Sight::open(family.projectorWith([&](ModelSource& source) { source.weights.erase(tensor); })), tensor);
        };
        without("qwen3vl", "v.deepstack.1.fc1.weight");
        without("qwen35", "v.blk.1.attn_qkv.bias");
        without("gemma3", "mm.soft_emb_norm.weight");
        without("gemma4_small", "v.blk.1.ffn_up.output_max");
        without("gemma4_large", "v.std_scale");
        without("gemma4_unified", "v.patch_norm.3.bias");
        const auto with = [](const char* name, const char* pointer, const Json& value, const char* reason) {
            const Family family(name);
            changeJson(family.checkpoint / "config.json", pointer, value);
            DRAY_VERIFY_ERROR(Sight::open(family.checkpoint), reason);
        };
        with("qwen3vl", "/vision_config/deepstack_visual_indexes", {0, 3}, "layer 3 of 3");
        with("qwen3vl", "/vision_config/deepstack_visual_indexes", Json::array({0}), "deepstack_merger_list.1");
        with("qwen3vl", "/vision_config/deepstack_visual_indexes", {1, 0}, "rising");
        with("qwen35", "/vision_config/hidden_act", "silu", "not GELU");
        with("gemma3", "/mm_tokens_per_image", 9, "mm_tokens_per_image");
        with("gemma4_small", "/vision_config/hidden_activation", "silu", "not GELU");
        with("gemma4_small", "/vision_config/standardize", true, "v.std_bias");
        with("gemma4_large", "/vision_config/use_clipped_linears", true, "input_min");
        with("gemma4_unified", "/vision_config/pooling_kernel_size", 1000, "patch_size");
    }

    void anyKeysGiveRowsOrAnError() {
        for (const char* name : {"qwen3vl", "gemma3", "gemma4_small", "gemma4_unified"}) {
            const ModelSource sound = openGgufSet(Family(name).projector);
            std::vector<std::string> keys{"clip.vision.projector.scale_factor", "clip.vision.image_min_pixels",
                                          "clip.vision.image_max_pixels"};
            for (const auto& [key, value] : sound.metadata.entries()) {
                if (key.starts_with("clip.vision.")) keys.push_back(key);
            }
            QVERIFY(holds([&] {
                ModelSource source = sound;
                source.metadata.set(*rc::gen::elementOf(keys), numberOfBits(-1, 36));
                try {
                    const Sight sight(source);
                    // Most of those that pass change nothing, so one in eight is tried.
                    if (sight.description().mostPatches > 8192 ||
                        *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 8)) > 0)
                        return;
                    const EncodedPicture picture =
                        Encoder(sight, makeBackend("cpu", {}, 1), {}).encode(drawn("90x3"), Detail::Low);
                    RC_ASSERT(std::ssize(picture.rows) == int64_t{picture.layout.rows()} * sight.width());
                } catch (const Error& error) {
                    RC_ASSERT(error.fault() == Fault::BadFile || error.fault() == Fault::Unsupported);
                }
            }));
        }
    }

    void noneIsWrittenByAConversion() {
        for (const char* name : kFamilies) {
            const ModelSource projector = importProjector(openCheckpoint(dataPath("vision") / name / "checkpoint"));
            DRAY_VERIFY_ERROR(requireWritable(projector),
                              projector.metadata.text("clip.projector_type").value_or("?").c_str());
        }
    }

    void logitsAreTransformers_data() { addFamiliesWith({"checkpoint", "gguf"}); }
    void logitsAreTransformers() {
        constexpr double kLogits = 1e-3;
        QFETCH(const QString, name);
        QFETCH(const QString, variant);
        const Family family(name);
        LoadSettings settings = on("reference");
        if (variant == "gguf") settings.projector = family.projector;
        const auto model = Model::load(variant == "gguf" ? family.data / "model.gguf" : family.checkpoint, settings);
        QCOMPARE(model->blindness(), "");
        Question question(model);
        const Floats first = question.read();
        QCOMPARE(question.prompt, family.expected.at("first prompt"));
        DRAY_VERIFY_BELOW(largestDifference(first, family.expected.at("first logits")), kLogits);

        // The next turn parts from the reply that was generated, so it goes back.
        question.sequence.rewind(0);
        generateReply(question.sequence, {{"messages", question.messages}}, question.settings, {});
        question.messages.push_back({{"role", "assistant"}, {"content", "No."}});
        question.messages.push_back({{"role", "user"}, {"content", "Why?"}});
        const Floats second = question.read();
        QCOMPARE(question.prompt, family.expected.at("second prompt"));
        QCOMPARE(countPictureRows(question.sequence.tokens().subspan(question.held)), 0);
        DRAY_VERIFY_BELOW(largestDifference(second, family.expected.at("second logits")), kLogits);
    }

    // The unified encoder's first rows are then the same, but they have seen the later ones.
    void aPictureThatOnlyBeginsAlikeIsReadAfresh() {
        const auto model = Model::load(dataPath("vision/gemma4_unified/checkpoint"), on("reference"));
        Question question(model);
        question.read();
        EncodedPicture other = *question.settings.pictures[1];
        std::fill(other.rows.begin() + std::ssize(other.rows) / 2, other.rows.end(), 1.0F);
        question.settings.pictures[1] = std::make_shared<const EncodedPicture>(other);
        Question fresh(model);
        fresh.settings = question.settings;
        DRAY_VERIFY_BELOW(largestDifference(question.read(), fresh.read()), 1e-5);
    }

    void anotherFamilysProjectorIsRefused() {
        const auto blindness = [](const char* model, const char* projector) {
            LoadSettings settings = on("cpu");
            settings.projector = dataPath("vision") / projector / "mmproj.gguf";
            return Model::load(dataPath("vision") / model / "model.gguf", settings)->blindness();
        };
        DRAY_VERIFY_CONTAINS(blindness("qwen35", "gemma3"), "it is for gemma3");
        DRAY_VERIFY_CONTAINS(blindness("qwen35", "qwen3vl"), "48 wide");
        DRAY_VERIFY_CONTAINS(blindness("qwen3vl", "qwen35"), "16 wide");
    }
};

QTEST_APPLESS_MAIN(SeeingFamiliesTest)

}  // namespace seeing_families_test

#include "seeing_families_test.moc"
