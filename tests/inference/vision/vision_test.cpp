// Encoders and conversations with pictures, against transformers, Pillow, PyTorch and llama.cpp's converter.

#include <cstring>

#include "inference/backends/backends.h"
#include "inference/backends/vulkan/counters.h"
#include "inference/convert/convert.h"
#include "inference/vision/description.h"
#include "inference/vision/resize.h"
#include "tests/inference/vision/scene.h"
#include "tests/support/property.h"
#include "tests/support/real_model.h"
#include "tests/support/software_gpu.h"

namespace vision_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

// Wide, tall, square, the least, more than a span of patches, Kimi's table's own grid, and shrunk.
constexpr std::array kPictures{"150x60", "61x155", "140x140", "1x1", "420x280", "112x112", "700x450"};
constexpr double kExact = 1e-4;
// Other backends keep keys and values in F16, and these rows reach about 5.
constexpr double kClose = 2e-2;
constexpr Token kKimiPad = 263;
constexpr Token kIdeficsImage = 259;

double toleranceOn(const QString& device) { return device == "reference" ? kExact : kClose; }

void addFamilies() {
    QTest::addColumn<QString>("name");
    for (const char* name : {"kimi", "idefics3"}) QTest::newRow(name) << name;
}

void addFamiliesOnDevices(std::initializer_list<const char*> names = {"kimi", "idefics3"}) {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("device");
    for (const char* name : names) {
        for (const char* device : {"reference", "cpu", "vulkan"})
            QTest::addRow("%s %s", name, device) << name << device;
    }
}

// Small ones are as likely as large ones.
int64_t anyNumber(int64_t least, int mostBits) {
    const int bits = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, mostBits + 1));
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, int64_t{1} << bits));
}

void checkLayouts(const Sight& sight, const char* name) {
    const Json all = Json::parse(readFile(dataPath("vision/layouts.json")));
    for (const Json& expected : all.at(name)) {
        const PictureLayout layout = sight.layout({expected["size"][0], expected["size"][1]}, Detail::Full);
        const Json seen{layout.seen.width, layout.seen.height};
        QCOMPARE((Json{{"size", expected["size"]}, {"seen", seen}, {"rows", layout.rows()}}).dump(), expected.dump());
    }
}

void renameTensors(const fs::path& safetensors, const Json& names) {
    const std::string bytes = readFile(safetensors);
    uint64_t size = 0;
    std::memcpy(&size, bytes.data(), sizeof size);
    const Json header = Json::parse(bytes.substr(sizeof size, size));
    const std::string contents = bytes.substr(sizeof size + size);
    Json renamed;
    for (const auto& [name, tensor] : header.items()) renamed[names.value(name, name)] = tensor;
    size = renamed.dump().size();
    writeFile(safetensors, std::string(reinterpret_cast<const char*>(&size), sizeof size) + renamed.dump() + contents);
}

}  // namespace

#define DRAY_FETCH_FAMILY_AND_DEVICE()                                                  \
    QFETCH(const QString, name);                                                        \
    QFETCH(const QString, device);                                                      \
    if (device == "vulkan" && gpu_.empty()) QSKIP("Mesa's lavapipe is not installed."); \
    const Family family(name);                                                          \
    LoadSettings settings = on(device == "vulkan" ? gpu_ : device.toStdString())

class VisionTest : public QObject {
    Q_OBJECT

    std::string gpu_;
    std::unique_ptr<Buffer> keepsPipelines_;

private slots:
    void initTestCase() {
        const auto found = softwareGpu("validate,reverse,unchecked");
        if (!found) return;
        gpu_ = found->gpu.id;
        keepsPipelines_ = makeBackend(gpu_, {}, 1)->allocate(1);
    }
    void cleanup() { QCOMPARE(vulkan::counters().validationMessages, 0); }
    void cleanupTestCase() { keepsPipelines_.reset(); }

    void filtersArePillowsAndPyTorchs() {
        for (const auto& [name, expected] : readTensors(dataPath("vision/filters.safetensors"))) {
            const QStringList words = QString::fromStdString(name).split(' ');
            const Picture source = drawn(words[1]);
            const Size size = sizeNamed(words[2]);
            Floats values(expected.size());
            if (words[0] == "table") {
                for (int cell = 0; cell < size.width * size.height; ++cell) {
                    interpolateCell(levelsOf(source), source.size, size, cell % size.width, cell / size.width,
                                    std::span(values).subspan(size_t{3} * cell, 3));
                }
            } else {
                values = levelsOf(resized(source, size, words[0] == "lanczos" ? Filter::Lanczos : Filter::Bicubic));
            }
            QVERIFY2(largestDifference(values, expected) < 1e-3, name.c_str());  // of 255
        }
    }

    void layoutsAreTheMakers() {
        const Family kimi("kimi");
        changeJson(kimi.checkpoint / "preprocessor_config.json", "/media_proc_cfg/in_patch_limit", 16384);
        checkLayouts(Sight::open(kimi.checkpoint), "kimi");
        checkLayouts(Sight::open(dataPath("vision/idefics3/mmproj.gguf")), "idefics3");
    }

    void everySizeFitsTheRoomThatIsReserved() {
        for (const char* name : {"kimi", "idefics3"}) {
            const Sight sight = Sight::open(Family(name).projector);
            const EncoderDescription& encoder = sight.description();
            QVERIFY(holds([&] {
                const Size size{static_cast<int>(anyNumber(1, 15)), static_cast<int>(anyNumber(1, 15))};
                int coarser = 1;
                for (const Detail detail : {Detail::Low, Detail::Medium, Detail::Full}) {
                    const PictureLayout layout = sight.layout(size, detail);
                    RC_ASSERT(layout.rows() >= std::exchange(coarser, layout.rows()));
                    RC_ASSERT(layout.runs[0].rows * encoder.cellSide * encoder.cellSide <= encoder.mostPatches);
                }
            }));
        }
    }

    void embeddingsAreTransformers_data() { addFamiliesOnDevices(); }
    void embeddingsAreTransformers() {
        DRAY_FETCH_FAMILY_AND_DEVICE();
        for (const fs::path& path : {family.checkpoint, family.projector}) {
            const auto encoder = Encoder::load(path, settings);
            // Lavapipe takes seconds over a large picture, and over ten tiles.
            const size_t count = device != "vulkan"                           ? kPictures.size()
                                 : path == family.projector && name == "kimi" ? 5
                                                                              : 2;
            for (const char* picture : std::span(kPictures).first(count)) {
                DRAY_VERIFY_BELOW(family.error(*encoder, picture), toleranceOn(device));
            }
        }
    }

    // The other expectations are with Pillow's filter, as Moonshot's are.
    void torchvisionsFilterComesCloseToo() {
        const Family kimi("kimi");
        const Floats rows = Encoder::load(kimi.checkpoint, on("cpu"))->encode(drawn("700x450"), Detail::Full).rows;
        DRAY_VERIFY_BELOW(1 - leastCosine(rows, kimi.expected.at("torchvision"), 32), 1e-3);
    }

    // With the two exchanged, a model sees one circle as two.
    void thePositionTableKeepsWidthAndHeightApart() {
        const Family kimi("kimi");
        const auto encoder = Encoder::load(kimi.projector, on("reference"));
        for (const char* picture : {"150x60", "61x155", "140x140"})
            DRAY_VERIFY_BELOW(kimi.error(*encoder, picture), kExact);
    }

    // They are slices of one product. Turned as if they were contiguous, they make a picture look like wallpaper.
    void queriesAndKeysTurnWhereTheyLie_data() { addFamiliesOnDevices({"kimi"}); }
    void queriesAndKeysTurnWhereTheyLie() {
        DRAY_FETCH_FAMILY_AND_DEVICE();
        DRAY_VERIFY_BELOW(family.error(*Encoder::load(family.projector, settings), "112x112"), toleranceOn(device));
    }

    void readsOldProjectorsWithUpAndDownExchanged() {
        const Family family("idefics3");
        const fs::path old = family.projectorWith([](ModelSource& source) {
            for (const char* form :
                 {"v.blk.0.ffn_%1.weight", "v.blk.0.ffn_%1.bias", "v.blk.1.ffn_%1.weight", "v.blk.1.ffn_%1.bias"}) {
                std::swap(source.weights.at(QString(form).arg("up").toStdString()),
                          source.weights.at(QString(form).arg("down").toStdString()));
            }
        });
        DRAY_VERIFY_BELOW(family.error(*Encoder::load(old, on("reference")), "150x60"), kExact);
    }

    void readsKimiAsTransformersSavesIt() {
        const Family kimi("kimi");
        fs::remove(kimi.checkpoint / "preprocessor_config.json");
        fs::copy(kimi.data / "resaved", kimi.checkpoint,
                 fs::copy_options::overwrite_existing | fs::copy_options::recursive);
        renameTensors(kimi.checkpoint / "model.safetensors", Json::parse(readFile(kimi.checkpoint / "names.json")));
        const auto model = Model::load(kimi.checkpoint, on("reference"));
        QCOMPARE(model->blindness(), "");
        DRAY_VERIFY_BELOW(kimi.error(*model->encoder(), "700x450"), kExact);
        QCOMPARE(Talk(model).answer().tokens, kimi.expectedTokens("reply"));
    }

    void convertsAsLlamaCppDoes_data() { addFamilies(); }
    void convertsAsLlamaCppDoes() {
        QFETCH(const QString, name);
        const Family family(name);
        const Conversion result = convertCheckpoint(family.checkpoint, family.folder / "m.gguf", {Format::F16});
        const fs::path projector = result.projector.value_or(WrittenFile()).path;
        QCOMPARE(projector, family.folder / "mmproj-m.gguf");
        const ModelSource ours = openGgufSet(projector);
        const ModelSource theirs = openGgufSet(family.projector);
        QCOMPARE(ours.weights.size(), theirs.weights.size());
        for (const auto& [tensor, weight] : theirs.weights) {
            const Weight& own = ours.weights.at(tensor);
            QVERIFY2(own.shape == weight.shape && own.readFloats() == weight.readFloats(), tensor.c_str());
            QVERIFY2(own.format == weight.format || tensor == "v.patch_embd.weight", tensor.c_str());
        }
        for (const auto& [key, value] : theirs.metadata.entries()) {
            const Metadata::Value* own = ours.metadata.find(key);
            QVERIFY2(!key.starts_with("clip.") || (own != nullptr && *own == value), key.c_str());
        }
    }

    void projectorsOfEveryType_data() { addFamiliesOnDevices(); }
    void projectorsOfEveryType() {
        DRAY_FETCH_FAMILY_AND_DEVICE();
        for (const Format type : {Format::F32, Format::BF16, Format::Q8_0}) {
            const Conversion result = convertCheckpoint(family.checkpoint, family.folder / "m.gguf", {type});
            QVERIFY(result.projector && result.projector->tensors.contains(type));
            const auto encoder = Encoder::load(family.folder / "mmproj-m.gguf", settings);
            const Floats rows = encoder->encode(drawn("150x60"), Detail::Full).rows;
            DRAY_VERIFY_BELOW(1 - leastCosine(rows, family.expected.at("150x60"), 32),
                              type == Format::Q8_0 ? 1e-3 : 1e-5);
        }
    }

    void aConversionWritesBothFilesOrNeither() {
        const Family kimi("kimi");
        const fs::path output = kimi.folder / "m.gguf";
        writeFile(kimi.folder / "mmproj-m.gguf", "notes");
        DRAY_VERIFY_ERROR(convertCheckpoint(kimi.checkpoint, output, {}), "left alone");
        fs::remove(kimi.folder / "mmproj-m.gguf");
        const std::stop_source stop;
        const auto stopAtTheEnd = [&](const Progress& progress) {
            if (progress.done == progress.total) std::stop_source(stop).request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Error,
                                 convertCheckpoint(kimi.checkpoint, output, {}, {stop.get_token(), stopAtTheEnd}));
        QCOMPARE(std::distance(fs::directory_iterator(kimi.folder.path()), {}), 1);

        changeJson(kimi.checkpoint / "config.json", "/vision_config/vt_num_hidden_layers", 4);
        const Conversion result = convertCheckpoint(kimi.checkpoint, output, {});
        QVERIFY(!result.projector && fs::exists(output));
        DRAY_VERIFY_CONTAINS(result.notes.at(0), "vision encoder is left out");
    }

    void answersAsTransformersDoes_data() { addFamiliesOnDevices(); }
    void answersAsTransformersDoes() {
        DRAY_FETCH_FAMILY_AND_DEVICE();
        convertCheckpoint(family.checkpoint, family.folder / "m.gguf", {});
        for (const fs::path& path : {family.checkpoint, family.folder / "m.gguf"}) {
            settings.projector = path == family.checkpoint ? fs::path() : family.projector;
            const auto model = Model::load(path, settings);
            QCOMPARE(model->plan().encoderDevice, settings.plan.devices[0]);
            Talk talk(model);
            const Generation reply = talk.answer();
            QCOMPARE(talk.promptOf(reply, name == "kimi" ? kKimiPad : kIdeficsImage), family.expectedTokens("prompt"));
            QCOMPARE(reply.tokens, family.expectedTokens("reply"));

            const Token last = talk.sequence.tokens()[reply.promptTokens - 1];
            talk.sequence.rewind(reply.promptTokens - 1);
            DRAY_VERIFY_BELOW(largestDifference(talk.sequence.append({&last, 1}), family.expected.at("logits")),
                              toleranceOn(device));
        }
    }

    void laterTurnsReuseAPictureButNotAnother() {
        const Family kimi("kimi");
        const auto model = Model::load(kimi.checkpoint, on("reference"));
        Talk talk(model);
        const Generation first = talk.answer();
        talk.messages.push_back({{"role", "assistant"}, {"content", "No."}});
        talk.messages.push_back({{"role", "user"}, {"content", "Why?"}});
        talk.settings.pictures[1] = talk.see("61x155");
        QVERIFY(talk.answer().reusedTokens >= first.promptTokens);

        talk.settings.pictures[1] = talk.see("62x155");  // it takes as many tokens
        const Generation other = talk.answer();
        const std::vector<Token> prompt = kimi.expectedTokens("prompt");
        const auto lastRow = std::find(prompt.rbegin(), prompt.rend(), kKimiPad).base() - prompt.begin();
        QCOMPARE(other.reusedTokens, lastRow - talk.settings.pictures[1]->layout.rows());
        Talk fresh(model);
        fresh.messages = talk.messages;
        fresh.settings = talk.settings;
        QCOMPARE(other.tokens, fresh.answer().tokens);
    }

    void aTypedPlaceholderStaysText_data() { addFamilies(); }
    void aTypedPlaceholderStaysText() {
        QFETCH(const QString, name);
        const Family family(name);
        Talk talk(Model::load(family.checkpoint, on("cpu")));
        const std::string typed = "<|media_pad|><image><|media_end|><global-img>";
        Json& text = talk.messages[0]["content"][1]["text"];
        text = text.get<std::string>() + typed;
        QCOMPARE(talk.answer().promptTokens, std::ssize(family.expected.at("prompt")) + std::ssize(typed));
    }

    void aTemplateForTextAloneGetsTheMarkers() {
        const Family kimi("kimi");
        LoadSettings settings = on("cpu");
        for (const char* content : {"{{ m.content }}", "{{ '' + m.content | trim }}"}) {
            settings.chatTemplate = fmt::format(
                "{{% for m in messages %}}<|im_user|>user<|im_middle|>{}<|im_end|>{{% endfor %}}"
                "<|im_assistant|>assistant<|im_middle|>",
                content);
            Talk talk(Model::load(kimi.checkpoint, settings));
            QCOMPARE(talk.promptOf(talk.answer(), kKimiPad), kimi.expectedTokens("prompt"));
        }
    }

    void picturesMustMatchTheMessagesAndTheModel() {
        Talk talk(Model::load(dataPath("vision/kimi/checkpoint"), on("cpu")));
        EncodedPicture wider = *talk.settings.pictures.back();
        talk.settings.pictures.pop_back();
        DRAY_VERIFY_ERROR(talk.answer(), "have 2 pictures");
        wider.rows.resize(2 * wider.rows.size());
        talk.settings.pictures.push_back(std::make_shared<const EncodedPicture>(wider));
        DRAY_VERIFY_ERROR(talk.answer(), "another model");
    }

    void encodingReportsAndStops_data() { addFamiliesOnDevices({"kimi"}); }
    void encodingReportsAndStops() {
        DRAY_FETCH_FAMILY_AND_DEVICE();
        const auto encoder = Encoder::load(family.projector, settings);
        std::stop_source stop;
        Progress last;
        const auto stopEarly = [&](const Progress& progress) {
            last = progress;
            if (progress.done > 0) stop.request_stop();
        };
        DRAY_VERIFY_ERROR(encoder->encode(drawn("420x280"), Detail::Full, {stop.get_token(), stopEarly}), "topped");
        QVERIFY(last.phase == Progress::Phase::Encoding && last.done > 0 && last.done < last.total / 2);
        const Floats rows = encoder->encode(drawn("150x60"), Detail::Full, {{}, stopEarly}).rows;
        QCOMPARE(last.done, last.total);
        DRAY_VERIFY_BELOW(largestDifference(rows, family.expected.at("150x60")), toleranceOn(device));
    }

    void aBadProjectorIsNamedAndTheModelStillChats() {
        const Family kimi("kimi");
        const auto check = [&](const fs::path& projector, const char* reason) {
            LoadSettings settings = on("cpu");
            settings.projector = projector;
            Talk talk(Model::load(kimi.checkpoint, settings));
            QVERIFY2(talk.sequence.model().encoder() == nullptr, reason);
            DRAY_VERIFY_CONTAINS(talk.sequence.model().blindness(), reason);
            talk.messages[0]["content"] = "Hello";
            QCOMPARE(talk.answer().tokens.size(), 4);
            talk.settings.pictures = {std::make_shared<const EncodedPicture>()};
            DRAY_VERIFY_ERROR(talk.answer(), reason);
        };
        const auto withKey = [&](const std::string& key, const Metadata::Value& value) {
            return kimi.projectorWith([&](ModelSource& source) { source.metadata.set("clip." + key, value); });
        };
        check(withKey("projector_type", std::string("periscope")), "periscope");
        check(withKey("vision.block_count", 2), "v.blk.2");
        check(withKey("vision.block_count", 1'000'000'000), "block_count");
        check(withKey("vision.attention.head_count", 5), "5 heads");
        check(withKey("vision.patch_size", 0), "patch_size");
        check(withKey("vision.image_max_pixels", 1'000'000'000), "image_max_pixels");
        check(withKey("vision.image_std", std::vector<double>{1, 0, 1}), "image_std");
        check(kimi.projectorWith([](ModelSource& source) { source.weights.erase("v.blk.1.ln2.weight"); }),
              "v.blk.1.ln2");
        check(kimi.projectorWith([](ModelSource& source) {
            source.weights["mm.2.weight"] = source.weights.at("mm.1.weight");
            source.weights["mm.2.bias"] = source.weights.at("mm.1.bias");
        }),
              "96 wide");
        check(dataPath("models/llama/converted.gguf"), "not a vision projector");
        check(kimi.folder / "absent.gguf", "absent.gguf");
        writeFile(kimi.folder / "cut.gguf", readFile(kimi.projector).substr(0, 50'000));
        check(kimi.folder / "cut.gguf", "cut.gguf");
    }

    void anyKeysGiveRowsOrAnError() {
        for (const char* name : {"kimi", "idefics3"}) {
            const ModelSource sound = openGgufSet(Family(name).projector);
            std::vector<std::string> keys;
            for (const auto& [key, value] : sound.metadata.entries()) {
                if (key.starts_with("clip.vision.")) keys.push_back(key);
            }
            QVERIFY(holds([&] {
                ModelSource source = sound;
                source.metadata.set(*rc::gen::elementOf(keys), anyNumber(-1, 36));
                try {
                    const Sight sight(source);
                    if (sight.description().mostPatches > 4096 || sight.layout({40, 30}, Detail::Full).rows() > 64)
                        return;
                    const Encoder encoder(sight, makeBackend("reference", {}, 1), {});
                    const EncodedPicture picture = encoder.encode(drawn("40x30"), Detail::Full);
                    RC_ASSERT(std::ssize(picture.rows) == int64_t{picture.layout.rows()} * sight.width());
                } catch (const Error& error) {
                    RC_ASSERT(error.fault() == Fault::BadFile || error.fault() == Fault::Unsupported);
                }
            }));
        }
    }

    void realSmolVlm() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
        QSKIP("Takes minutes under a sanitizer; the tiny models run the same code.");
#endif
        const auto path = realSeeingModelPath();
        if (!path) QSKIP("SmolVLM-256M-Instruct is not downloaded.");
        const auto encoder = Encoder::load(*path, on("cpu"));
        checkLayouts(encoder->sight(), "smolvlm");
        const Floats expected = readTensors(dataPath("vision/smolvlm.safetensors")).at("700x450");
        DRAY_VERIFY_BELOW(1 - leastCosine(encoder->encode(drawn("700x450"), Detail::Low).rows, expected, 576), 1e-3);
    }
};

QTEST_APPLESS_MAIN(VisionTest)

}  // namespace vision_test

#include "vision_test.moc"
