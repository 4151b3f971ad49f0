#include "downloader/environment.h"
#include "downloader/model_name.h"
#include "downloader/variant.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace hub_names_test {

using namespace dray::hub;

namespace {

constexpr uint64_t kGB = 1'000'000'000;
const std::string kMirror = "https://mirror.example/hub";

std::vector<RepositoryFile> filesNamed(std::initializer_list<const char*> paths) {
    std::vector<RepositoryFile> files;
    for (const char* path : paths) files.push_back({path, 2 * kGB});
    return files;
}

// The chosen variant's files, with spaces between them.
std::string chosen(const std::vector<RepositoryFile>& files, const std::string& suffix, uint64_t budget = 100 * kGB) {
    const std::vector<Variant> variants = variantsOf(files);
    const Variant* variant = chooseVariant(variants, *parseModelName("a/b" + suffix, kMirror), budget);
    if (variant == nullptr) return "(none)";
    std::string paths;
    for (const RepositoryFile& file : variant->files) paths += (paths.empty() ? "" : " ") + file.path;
    return paths;
}

std::string textFrom(const std::vector<std::string>& pieces) {
    std::string text;
    for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)))
        text += piece;
    return text;
}

}  // namespace

class HubNamesTest : public QObject {
    Q_OBJECT

private slots:
    void readsNamesAndUrls() {
        const std::vector<std::pair<std::string, ModelName>> cases = {
            {" a/b-1.5B\n", {"a/b-1.5B"}},
            {"a/b:q4_k_m", {"a/b", "q4_k_m"}},
            {"a/b:latest", {"a/b"}},
            {"a/b/x y/m.gguf", {"a/b", "", "x y/m.gguf"}},
            {"hf.co/a/b:Q8_0", {"a/b", "Q8_0"}},
            {"hf://a/b/m.gguf", {"a/b", "", "m.gguf"}},
            {"https://huggingface.co/a/b/", {"a/b"}},
            {"https://huggingface.co/a/b#usage", {"a/b"}},
            {"https://huggingface.co/a/b/discussions/3", {"a/b"}},
            {"https://huggingface.co/a/b/tree/main/Q8_0", {"a/b", "", "Q8_0"}},
            {"https://huggingface.co/a/b?show_file_info=x%2Fm.gguf&y=1", {"a/b", "", "x/m.gguf"}},
            {"https://huggingface.co/a/b/resolve/refs%2Fpr%2F1/m%20%231.gguf?download=true",
             {"a/b", "", "m #1.gguf", "refs/pr/1"}},
            {kMirror + "/a/b/blob/v2/m.gguf", {"a/b", "", "m.gguf", "v2"}},
        };
        for (const auto& [text, name] : cases) QVERIFY2(parseModelName(text, kMirror) == name, text.c_str());
    }

    void refusesWhatIsNoName() {
        for (const char* text :
             {"", "gpt2", "/a/b", "./a", "../a/b", "~/m.gguf", "a/b/../c", "a--b/c", "a b/c", "C:/m/x", "a/b:Q 4",
              "https://other.example/a/b", "https://huggingface.co/datasets/a/b",
              "https://huggingface.co/a/b/tree/%2E%2E/x", "https://huggingface.co.example/a/b"}) {
            QVERIFY2(!parseModelName(text, kMirror), text);
        }
    }

    void noNameLeadsOutsideItsFolder() {
        QVERIFY(dray::test::holds([] {
            const std::string start = *rc::gen::element<std::string>("a/b/", "hf.co/a/b/tree/", "a");
            const std::string tail =
                textFrom({"x", "x", "x/", "/", ".", "..", "%2e", "%2F", "%", "\\", ":", "?", "#", "%00"});
            const auto name = parseModelName(start + tail.substr(0, 12), kMirror);
            if (!name) return;
            for (const std::string& part : {name->repository, name->revision, name->path}) {
                const std::string joined = (std::filesystem::path("/root") / part).lexically_normal().string();
                RC_ASSERT(joined == "/root/" + part);
            }
        }));
    }

    void pathsSurviveAUrl() {
        QVERIFY(dray::test::holds([] {
            const std::string path = "m" + textFrom({"a", " ", "%", "%41", "#", "?", "&", "+", "é", "模", "/d"});
            RC_ASSERT(parseModelName("hf.co/a/b/blob/main/" + encodeForUrl(path, "/"), kMirror)->path == path);
        }));
    }

    void matchesWholeLabels() {
        const auto files =
            filesNamed({"M-BF16.gguf", "M-F16.gguf", "m.q4_k_m.gguf", "M.i1-IQ2_M.gguf", "M-UD-Q4_K_XL.gguf",
                        "M-Q4_0_4_4.gguf", "M-Q4_0.gguf", "Qwen-tiny.gguf", "M-Q6_K-imatrix.gguf"});
        QCOMPARE(chosen(files, ":f16"), "M-F16.gguf");
        QCOMPARE(chosen(files, ":Q4_K_M"), "m.q4_k_m.gguf");
        QCOMPARE(chosen(files, ":IQ2_M"), "M.i1-IQ2_M.gguf");
        QCOMPARE(chosen(files, ":Q4_K_XL"), "M-UD-Q4_K_XL.gguf");
        QCOMPARE(chosen(files, ":Q4_0"), "M-Q4_0.gguf");
        QCOMPARE(chosen(files, ":Q6_K"), "M-Q6_K-imatrix.gguf");
        QCOMPARE(chosen(files, ":tiny"), "Qwen-tiny.gguf");
        QCOMPARE(chosen(files, ":Q4_K"), "(none)");
    }

    void neverTakesAHelperForTheModel() {
        const auto files =
            filesNamed({"mmproj-M-Q8_0.gguf", "M.mmproj-f16.gguf", "mtp-M-Q4_0.gguf", "x/eagle3-M-Q4_0.gguf",
                        "imatrix_unsloth.gguf", "M.imatrix.gguf", "M-F16-LoRA.gguf", "lora-M-f16.gguf",
                        "adapter_model.gguf", "ggml-vocab-m.gguf", "dflash_M-Q8_0.gguf"});
        QVERIFY(variantsOf(files).empty());
    }

    void sizeTellsAHelperFromAModelNamedLikeOne() {
        const std::vector<RepositoryFile> files = {{"M-Q4_K_M.gguf", 5 * kGB},
                                                   {"M-MTP-Q6_K.gguf", 7 * kGB},
                                                   {"MTP/M-Q8_0.gguf", kGB},
                                                   {"M-LoRA-8B-f16.gguf", kGB},
                                                   {"M-Q4_0-draft.gguf", kGB}};
        QCOMPARE(variantsOf(files).size(), 2U);
        QCOMPARE(chosen(files, ":Q6_K"), "M-MTP-Q6_K.gguf");
        QCOMPARE(chosen(filesNamed({"M-lora-merged-Q8_0.gguf"}), ""), "M-lora-merged-Q8_0.gguf");
    }

    void everyPublishersProjectorComesAlong() {
        const std::vector<std::pair<std::vector<RepositoryFile>, std::string>> cases = {
            {filesNamed({"O_M-Q8_0/O_M-Q8_0-00001-of-00001.gguf", "mmproj-O_M-bf16.gguf", "mmproj-O_M-f16.gguf"}),
             "mmproj-O_M-f16.gguf"},
            {filesNamed({"M-Q8_0.gguf", "mmproj-BF16.gguf", "mmproj-F16.gguf", "mmproj-F32.gguf"}), "mmproj-F16.gguf"},
            {filesNamed({"M-Q8_0.gguf", "mmproj-model-f16.gguf"}), "mmproj-model-f16.gguf"},
            {filesNamed({"M.i1-Q8_0.gguf", "M.mmproj-Q8_0.gguf"}), "M.mmproj-Q8_0.gguf"},
            {filesNamed({"M-Q8_0.gguf", "vision/mmproj-f32.gguf"}), "vision/mmproj-f32.gguf"},
            {filesNamed({"x/M-Q8_0.gguf", "mmproj-f16.gguf", "x/mmproj-f32.gguf"}), "x/mmproj-f32.gguf"},
            {filesNamed({"M-7B-Q8_0.gguf", "M-2B-Q4_0.gguf", "mmproj-M-2B-f16.gguf", "mmproj-M-7B-f32.gguf"}),
             "mmproj-M-7B-f32.gguf"},
            {filesNamed({"M-7B-Q8_0.gguf", "M-2B-Q4_0.gguf", "mmproj-M-2B-f16.gguf"}), ""},
        };
        for (const auto& [files, projector] : cases) {
            QCOMPARE(chosen(files, ":Q8_0"), projector + (projector.empty() ? "" : " ") + files[0].path);
        }
        QCOMPARE(chosen(cases[2].first, "/mmproj-model-f16.gguf"), "(none)");
    }

    void rawPartsAreNamedAsTheObstacle() {
        const auto files = filesNamed({"M.Q8_0.gguf.part1of2", "M.Q8_0.gguf.part2of2", "m.Q6_K.gguf-split-a",
                                       "m.Q6_K.gguf-split-b", "M.Q2_K.gguf", "M.Q4_0.gguf.partial"});
        const std::vector<Variant> variants = variantsOf(files);
        QCOMPARE(variants.size(), 1U);
        QCOMPARE(rawSplitsOf(files).size(), 2U);
        for (const char* label : {"Q8_0", "Q6_K"}) {
            DRAY_VERIFY_ERROR(requireVariant(files, variants, {"a/b", label}, 0), "raw parts");
        }
        DRAY_VERIFY_ERROR(requireVariant(files, variants, {"a/b", "Q4_0"}, 0), "It has: Q2_K.");
    }

    void readsThePagesThatListModels() {
        QVERIFY(parseListUrl("https://huggingface.co/models?sort=likes&search=a+b%2Fc#x", kMirror) ==
                ListPage{"a b/c"});
        QVERIFY((parseListUrl("hf.co/maker/models", kMirror) == ListPage{"", "maker"}));
        QVERIFY((parseListUrl(kMirror + "/maker?search=m", kMirror) == ListPage{"m", "maker"}));
        for (const char* text : {"words", "hf.co/a/b", "hf.co/datasets", "https://other.example/models", "hf.co/a&b"}) {
            QVERIFY2(!parseListUrl(text, kMirror), text);
        }
    }

    void takesOnlyWholeSetsOfShards() {
        const auto files = filesNamed({"Q8_0/M-Q8_0-00002-of-00002.gguf", "Q8_0/M-Q8_0-00001-of-00002.gguf",
                                       "M-Q4_K_M-00001-of-00003.gguf", "M-Q4_K_M-00003-of-00003.gguf"});
        for (const char* suffix : {"", ":Q8_0", "/Q8_0", "/Q8_0/M-Q8_0-00002-of-00002.gguf"}) {
            QCOMPARE(chosen(files, suffix), "Q8_0/M-Q8_0-00001-of-00002.gguf Q8_0/M-Q8_0-00002-of-00002.gguf");
        }
        QCOMPARE(chosen(files, ":Q4_K_M"), "(none)");
    }

    void anyFileNamesGiveSoundVariants() {
        QVERIFY(dray::test::holds([] {
            const std::string path =
                textFrom({"-", "-of-", "0", "1", "99999999999999999999", "Q", "UD-", "/", "."}) + ".gguf";
            const std::vector<Variant> variants = variantsOf(std::vector<RepositoryFile>{{path, 7}});
            const std::string label = textFrom({"Q", "1", ".", "-"}).substr(0, 3);
            const Variant* variant = chooseVariant(variants, {.label = label}, 0);
            if (variant != nullptr) RC_ASSERT(variant->entry == path && variant->bytes == 7U);
        }));
    }

    void everyVariantIsFoundByItsOwnPath() {
        QVERIFY(dray::test::holds([] {
            std::vector<RepositoryFile> files;
            for (uint64_t size = 1; size < 8; ++size) {
                const std::string stem = textFrom({"M", "-", ".", "/", "Q4_0", "f16", "mmproj", "mtp", "lora", "UD-"});
                const std::string end =
                    *rc::gen::element<std::string>(".gguf", ".GGUF", ".gguf.part1of2", ".gguf-split-");
                files.push_back({std::to_string(size) + stem.substr(0, 16) + end, size});
            }
            const std::vector<Variant> variants = variantsOf(files);
            for (const Variant& variant : variants) {
                RC_ASSERT(variant.entry.find("mmproj", variant.entry.rfind('/') + 1) == std::string::npos);
                RC_ASSERT(variant.weightFiles().size() == 1U && variant.files.back().path == variant.entry);
                RC_ASSERT(chooseVariant(variants, {.path = variant.entry}, 0) == &variant);
            }
            RC_ASSERT(variants.size() + rawSplitsOf(files).size() <= files.size());
        }));
    }

    void aBareNameTakesTheSizeThatSuits() {
        const std::vector<RepositoryFile> files = {{"M-F16.gguf", 16 * kGB},
                                                   {"M-Q8_0.gguf", 8 * kGB},
                                                   {"M-Q4_K_M.gguf", 5 * kGB},
                                                   {"M-Q3_K_M.gguf", 4 * kGB},
                                                   {"M-Q2_K.gguf", 3 * kGB}};
        QCOMPARE(chosen(files, "", 64 * kGB), "M-Q4_K_M.gguf");
        QCOMPARE(chosen(files, "", 4 * kGB), "M-Q3_K_M.gguf");
        QCOMPARE(chosen(files, "", kGB), "M-Q2_K.gguf");
        QCOMPARE(chosen({{"M-Q4_K_M.gguf", kGB / 2}, {"M-Q8_0.gguf", kGB}}, ""), "M-Q8_0.gguf");
    }

    void aCheckpointComesWithItsTextFiles() {
        auto files = filesNamed({"README.md", "chat_template.jinja", "consolidated.safetensors",
                                 "model-00001-of-000002.safetensors", "model-00002-of-000002.safetensors",
                                 "model.safetensors.index.json", "onnx/model.onnx", "original/tokenizer.model",
                                 "pytorch_model.bin", "tokenizer.json", "config.json"});
        QCOMPARE(chosen(files, ""),
                 "chat_template.jinja model.safetensors.index.json tokenizer.json config.json "
                 "model-00001-of-000002.safetensors model-00002-of-000002.safetensors");
        files.pop_back();
        QCOMPARE(chosen(files, ""), "(none)");
    }

    void readsTheVariablesInTheirOrder() {
        const dray::test::Folder home;
        for (const char* name :
             {"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME", "HF_ENDPOINT", "HF_TOKEN",
              "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN"}) {
            qunsetenv(name);
        }
        qputenv("HOME", home.path().c_str());
        QCOMPARE(readEnvironment().cache, home / ".cache/huggingface/hub");
        qputenv("XDG_CACHE_HOME", "/x");
        QCOMPARE(readEnvironment().cache, "/x/huggingface/hub");
        qputenv("HF_HOME", "~/hf");
        QCOMPARE(readEnvironment().cache, home / "hf/hub");
        qputenv("HF_HUB_CACHE", "/y");
        QCOMPARE(readEnvironment().cache, "/y");

        dray::test::writeFile(home / "hf/token", "saved\r\n");
        QCOMPARE(readEnvironment().token, "saved");
        qputenv("HF_ENDPOINT", "https://mirror.example/");
        QCOMPARE(readEnvironment().endpoint, "https://mirror.example");
        QCOMPARE(readEnvironment().token, "");
        qputenv("HF_TOKEN", "given\n");
        QCOMPARE(readEnvironment().token, "given");

        qputenv("HF_HUB_OFFLINE", "yes");
        QVERIFY(readEnvironment().offline);
        qputenv("HF_HUB_OFFLINE", "0");
        QVERIFY(!readEnvironment().offline);
    }
};

QTEST_APPLESS_MAIN(HubNamesTest)

}  // namespace hub_names_test

#include "hub_names_test.moc"
