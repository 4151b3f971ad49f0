#include <cstring>

#include "inference/core/error.h"
#include "inference/core/json.h"
#include "inference/formats/container_file.h"
#include "inference/formats/model_source.h"
#include "inference/quant/half.h"
#include "tests/support/property.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

#include <nlohmann/json.hpp>

namespace formats_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

template <typename T>
std::string with(std::string bytes, size_t offset, T value) {
    std::memcpy(&bytes[offset], &value, sizeof value);
    return bytes;
}

std::string safetensors(const std::string& header, size_t dataBytes) {
    return with(std::string(8, '\0'), 0, uint64_t{header.size()}) + header + std::string(dataBytes, '\0');
}

std::string oneTensor(const std::string& type, const std::string& shape, const std::string& offsets) {
    const Json record = {{"dtype", type}, {"shape", Json::parse(shape)}, {"data_offsets", Json::parse(offsets)}};
    return safetensors(Json{{"w", record}}.dump(), 24);
}

// Damages the first `reach` bytes, and may cut the end off.
std::string mutated(std::string bytes, size_t reach) {
    for (int changes = *rc::gen::inRange(1, 5); changes > 0; --changes) {
        bytes[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, reach))] =
            *rc::gen::oneOf(rc::gen::elementOf(std::string("\0\x7F\xFF-9[\"", 7)), rc::gen::arbitrary<char>());
    }
    if (*rc::gen::inRange(0, 4) == 3) bytes.resize(*rc::gen::resize(100, rc::gen::inRange<size_t>(0, bytes.size())));
    return bytes;
}

// Whatever a reader accepts can be read in full; whatever it refuses, it refuses with an Error.
void readAllOrRefuse(ContainerFile (*reader)(const fs::path&), const fs::path& path) {
    ContainerFile file;
    try {
        file = reader(path);
    } catch (const Error&) {
        return;
    }
    for (const Weight& weight : file.weights) {
        RC_ASSERT(static_cast<uint64_t>(weight.bytes()) <= file.bytes);
        std::vector<std::byte> bytes(weight.bytes());
        weight.read(0, bytes);
    }
}

}  // namespace

class FormatsTest : public QObject {
    Q_OBJECT

private slots:
    void decodesAsTheGgufPackageDoes() {
        const ModelSource source = openModel(dataPath("formats/blocks.gguf"));
        for (const FormatInfo& info : allFormats()) {
            if (info.decodeBlock == nullptr || info.format == Format::F32) continue;
            if (info.format == Format::F8_E4M3 || info.format == Format::F8_BLOCK) continue;
            const std::string name = info.name;
            QVERIFY2(source.weights.contains(name), info.name);
            QVERIFY2(source.weights.at(name).readFloats() == source.weights.at(name + ".expected").readFloats(),
                     info.name);
        }
    }

    void decodesFp8AsTorchDoes() {
        const std::vector<float> expected =
            openModel(dataPath("formats/blocks.gguf")).weights.at("E4M3.expected").readFloats();
        for (int code = 0; code < 256; ++code) {
            const std::string block = with(std::string(132, static_cast<char>(code)), 0, 0.3F);
            std::vector<float> values(128);
            decode(Format::F8_E4M3, reinterpret_cast<const std::byte*>(&block[4]), values);
            QCOMPARE(values.back(), expected[code]);
            decode(Format::F8_BLOCK, reinterpret_cast<const std::byte*>(block.data()), values);
            QCOMPARE(values.back(), 0.3F * expected[code]);
        }
    }

    void encodesAsTheGgufPackageDoes() {
        const ModelSource source = openModel(dataPath("formats/blocks.gguf"));
        for (const Format format : {Format::F16, Format::BF16, Format::Q8_0, Format::Q4_0}) {
            const Weight& theirs = source.weights.at(std::string(infoOf(format).name) + ".encoded");
            std::vector<std::byte> expected(theirs.bytes());
            std::vector<std::byte> actual(theirs.bytes());
            theirs.read(0, expected);
            encode(format, source.weights.at("values").readFloats(), actual.data());
            QVERIFY2(actual == expected, infoOf(format).name);
        }
    }

    void roundsHalvesToNearestEven() {
        for (uint16_t half = 0; half < 0x7BFF; ++half) {
            const float value = halfToFloat(half);
            const float middle = (value + halfToFloat(half + 1)) / 2;
            QCOMPARE(floatToHalf(-value), half | 0x8000);
            QCOMPARE(floatToHalf(std::nextafter(middle, 0.0F)), half);
            QCOMPARE(floatToHalf(middle), half + half % 2);
        }
        QCOMPARE(halfToFloat(floatToHalf(1e9F)), kLargestHalf);
        QVERIFY(std::isnan(halfToFloat(floatToHalf(NAN))));
    }

    void readsEveryKindOfKey() {
        const Metadata keys = openModel(dataPath("formats/blocks.gguf")).metadata;
        const std::map<std::string, int64_t> integers = {{"u8", 200},        {"i8", -100},         {"u16", 60000},
                                                         {"i16", -30000},    {"u32", 4000000000},  {"i32", -2000000000},
                                                         {"u64", 1LL << 40}, {"i64", -(1LL << 40)}};
        for (const auto& [key, value] : integers) QCOMPARE(keys.integer(key), value);
        QCOMPARE(keys.number("f32"), 0.25);
        QCOMPARE(keys.number("f64"), 0.1);
        QCOMPARE(keys.flag("bool"), true);
        QCOMPARE(keys.text("text"), "模型");
        QVERIFY(std::ranges::equal(keys.texts("texts"), std::vector<std::string>{"a", "", "é"}));
        QVERIFY(std::ranges::equal(keys.integers("integers"), std::vector{1, -2, 3}));
        QVERIFY(std::ranges::equal(keys.numbers("numbers"), std::vector{0.5, -1.5}));
        QVERIFY(!keys.integer("absent"));
        DRAY_VERIFY_ERROR(keys.integer("text"), "text should be a whole number");
    }

    void namesWhatIsWrongWithAGgufFile() {
        const std::string good = tinyLlama().bytes();
        const size_t record = good.find("token_embd.weight") + std::strlen("token_embd.weight");
        const std::vector<std::pair<std::string, std::string>> cases = {
            {"", "is empty"},
            {"<!DOCTYPE html>", "a web page"},
            {"PK\x03\x04....", "ZIP archive"},
            {"plain words", "not a GGUF file"},
            {std::string(4096, '\0'), "unfinished download"},
            {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 4\n", "a placeholder"},
            {good.substr(0, 6), "ends inside its header"},
            {good.substr(0, 500), "ends inside its header"},
            {good.substr(0, good.size() - 1024), "truncated: 1.0 KiB"},
            {with(good, 4, uint32_t{7}), "version 7"},
            {with(good, 4, uint32_t{3} << 24), "big-endian"},
            {with(good, 8, uint64_t{1} << 60), "1152921504606846976 tensors"},
            {with(good, 16, ~uint64_t{0}), "keys, and the limit"},
            {with(good, 24, uint64_t{1} << 40), "bytes in a name"},
            {with(good, good.find("tokenizer.ggml.tokens") + 29, uint64_t{1} << 40),
             "entries in tokenizer.ggml.tokens"},
            {with(good, record, uint32_t{9}), "9 dimensions"},
            {with(good, record + 4, int64_t{1} << 62), "absurd shape"},
            {with(good, record + 20, uint32_t{139}), "type 139 (types from 97 up belong to ik_llama.cpp)"},
            {with(good, record + 24, ~uint64_t{0}), "absurd offset"},
            {with(with(good, record + 4, int64_t{100}), record + 20, Format::Q4_K), "blocks of 256"},
        };
        const Folder folder;
        for (const auto& [bytes, cause] : cases) {
            writeFile(folder / "m-00001-of-00002.gguf", bytes);
            DRAY_VERIFY_ERROR(openModel(folder / "m-00001-of-00002.gguf"), cause);
        }
        DRAY_VERIFY_ERROR(openModel(folder / "absent.gguf"), "No such file");
    }

    void opensShardsFromAnyOfThem() {
        const Folder folder;
        const TinyModel model = tinyLlama();
        const std::vector<fs::path> shards = writeShards(folder / "set", model, 3);
        fs::create_symlink(shards[1], folder / "link.gguf");
        writeFile(folder / "set/mmproj-F16.gguf", "");
        for (const fs::path& path : {shards[0], shards[1], shards[2], folder / "set", folder / "link.gguf"}) {
            const ModelSource source = openModel(path);
            QCOMPARE(source.shards, 3);
            QCOMPARE(source.weights.size(), model.tensors.size());
            QCOMPARE(source.bytes, fs::file_size(shards[0]) + fs::file_size(shards[1]) + fs::file_size(shards[2]));
            QCOMPARE(source.metadata.text("general.name"), "Tiny");
        }
    }

    void namesABadShard() {
        const Folder folder;
        const std::vector<fs::path> shards = writeShards(folder / "set", tinyLlama(), 3);
        const std::string third = readFile(shards[2]);
        fs::remove(shards[2]);
        DRAY_VERIFY_ERROR(openModel(shards[1]), "Shard 3 of 3 is missing");
        writeFile(shards[2], third.substr(0, third.size() - 1024));
        DRAY_VERIFY_ERROR(openModel(shards[1]), "m-00003-of-00003.gguf is truncated");
        writeFile(shards[2], readFile(shards[1]));
        DRAY_VERIFY_ERROR(openModel(shards[0]), "it is shard 2 of 3");
        writeFile(shards[2], readFile(writeShards(folder / "other", tinyLlama(Format::F16, 1), 3)[2]));
        DRAY_VERIFY_ERROR(openModel(shards[0]), "belongs to another model");
        fs::rename(shards[0], folder / "renamed.gguf");
        DRAY_VERIFY_ERROR(openModel(folder / "renamed.gguf"), "is one of 3 shards");
    }

    void saysWhatAFolderLacks() {
        const Folder folder;
        DRAY_VERIFY_ERROR(openModel(folder.path()), "holds no model");
        writeFile(folder / "pytorch_model.bin", "");
        DRAY_VERIFY_ERROR(openModel(folder.path()), "pickle");
        writeFile(folder / "a.safetensors", oneTensor("F32", "[2,3]", "[0,24]"));
        DRAY_VERIFY_ERROR(openModel(folder.path()), "no config.json");
        writeFile(folder / "config.json", "{\"a\": ");
        DRAY_VERIFY_ERROR(openModel(folder.path()), "config.json is not valid JSON");
        writeFile(folder / "config.json", "/* \" */ {}");  // a comment could hide nesting from its guard
        DRAY_VERIFY_ERROR(openModel(folder.path()), "config.json is not valid JSON");
        writeFile(folder / "config.json", Json{{std::string(1000, 'k'), 1}}.dump());
        DRAY_VERIFY_ERROR(openModel(folder.path()), "beyond the limits");
        writeFile(folder / "config.json", "\xEF\xBB\xBF{\"a\": {\"b\": [1, 2], \"c\": Infinity}}\r\n");
        const ModelSource source = openModel(folder / "a.safetensors");
        QCOMPARE(source.metadata.integers("config.a.b").size(), 2);
        QCOMPARE(source.weights.at("w").shape, (std::vector<int64_t>{3, 2}));
        writeFile(folder / "model.safetensors.index.json",
                  R"({"weight_map": {"w": "a.safetensors", "v": "b.safetensors"}})");
        DRAY_VERIFY_ERROR(openModel(folder.path()), "b.safetensors. Download it");
        writeFile(folder / "model.safetensors.index.json", R"({"weight_map": {"w": "../a.safetensors"}})");
        DRAY_VERIFY_ERROR(openModel(folder.path()), "no file in its folder");

        writeFile(folder / "two/a.gguf", "");
        writeFile(folder / "two/b.gguf", "");
        DRAY_VERIFY_ERROR(openModel(folder / "two"), "holds 2 models");
    }

    void namesWhatIsWrongWithASafetensorsFile() {
        const std::vector<std::pair<std::string, std::string>> cases = {
            {"", "is empty"},
            {"version https://git-lfs.github.com/spec/v1\n", "a placeholder"},
            {with(safetensors("{}", 0), 0, uint64_t{1} << 50), "claims a header"},
            {with(safetensors("{}", 0), 0, uint64_t{500}), "ends inside its header"},
            {safetensors("{\"w\":", 0), "not valid JSON"},
            {safetensors("{\"w\":" + std::string(100000, '['), 0), "nested more than"},
            {safetensors("{\"w\":3}", 0), "malformed"},
            {oneTensor("F32", "[-2,3]", "[0,24]"), "malformed"},
            {oneTensor("F6_E3M2", "[2,3]", "[0,24]"), "unknown weight type F6_E3M2"},
            {oneTensor("F32", "[4294967296,4294967296]", "[0,0]"), "absurd shape"},
            {oneTensor("F32", "[2,3]", "[0,20]"), "does not match its shape"},
            {oneTensor("F32", "[2,4]", "[0,32]"), "truncated"},
        };
        const Folder folder;
        for (const auto& [bytes, cause] : cases) {
            writeFile(folder / "m.safetensors", bytes);
            DRAY_VERIFY_ERROR(readSafetensors(folder / "m.safetensors"), cause);
        }
    }

    void reportsAFileThatShrinksWhileOpen() {
        const Folder folder;
        const ModelSource source = openModel(tinyLlama().write(folder / "m.gguf"));
        fs::resize_file(folder / "m.gguf", 100);
        DRAY_VERIFY_ERROR(source.weights.at("output.weight").readFloats(), "cut short while it was in use");
    }

    void keysSurviveAFile() {
        const Folder folder;
        QVERIFY(holds([&](const std::string& text, int64_t whole, const std::vector<std::string>& texts) {
            TinyModel model;
            model.keys.set("k" + text, text);
            model.keys.set("whole", whole);
            model.keys.set("texts", texts);
            RC_ASSERT(readGguf(model.write(folder / "m.gguf")).metadata.entries() == model.keys.entries());
        }));
    }

    void damagedFilesAreReadOrRefused() {
        const Folder folder;
        const std::string gguf = readFile(dataPath("formats/blocks.gguf"));
        const std::string tensors = readFile(dataPath("models/llama/expected.safetensors"));
        QVERIFY(holds([&] {
            writeFile(folder / "m", mutated(gguf, 3000));
            readAllOrRefuse(readGguf, folder / "m");
            writeFile(folder / "m", mutated(tensors, 600));
            readAllOrRefuse(readSafetensors, folder / "m");
        }));
    }

    void anyJsonTextSurvivesItsEncodings() {
        QVERIFY(holds([] {
            const auto pieces =
                rc::gen::element<std::string>("NaN", "-Infinity", "\"", "\\", "[", "é", "😀", "\n", "a");
            std::string text;
            for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(pieces)) text += piece;
            const std::string document = "[" + Json(text).dump() + ", NaN, -1]";
            const QString wide = QChar(0xFEFF) + QString::fromStdString(document);
            const std::string utf16(reinterpret_cast<const char*>(wide.utf16()), 2 * wide.size());
            for (const std::string& bytes : {document, "\xEF\xBB\xBF" + document, utf16}) {
                RC_ASSERT(parseJson(decodeText(bytes), "text").dump() == Json({text, nullptr, -1}).dump());
            }
        }));
    }
};

QTEST_APPLESS_MAIN(FormatsTest)

}  // namespace formats_test

#include "formats_test.moc"
