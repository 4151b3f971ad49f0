// The only file that includes CLI11, which is slow to compile.
#include "app/cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <utility>

#include "app/cli/commands.h"
#include "app/cli/llama_spellings.h"
#include "app/cli/terminal.h"
#include "app/cli/values.h"
#include "app/settings/picture_detail.h"
#include "downloader/text.h"

namespace dray::cli {
namespace {

constexpr int kMaxTokens = 1 << 30;
constexpr int kMaxBenchTokens = 1 << 24;
constexpr int kMaxThreads = 1024;
constexpr const char* kModelHelp = "A .gguf file, a model's folder, or a Hub name: owner/repo[:QUANT]";

using Text = const std::string&;

Detail readDetail(Text text) {
    if (const Detail detail = app::detailNamed(text); text == app::nameOf(detail)) return detail;
    throw UsageError(fmt::format("--detail takes low, medium or full, not \"{}\".", text));
}

// Declares one subcommand's flags. Their values are read here, not by CLI11, which takes 010 for 8 and allows NaN.
class Flags {
public:
    explicit Flags(CLI::App* app) : app_(app) {}

    CLI::App* app() const { return app_; }

    CLI::Option* value(Text names, Text kind, Text help, const std::function<void(Text)>& take) const {
        const auto takeEach = [take](const CLI::results_t& values) {
            std::ranges::for_each(values, take);
            return true;
        };
        return app_->add_option(names, takeEach, help)->type_name(kind)->take_all();
    }

    template <typename Target>
    CLI::Option* text(Text names, Text kind, Text help, Target& target) const {
        return value(names, kind, help, [&target](Text text) { target = text; });
    }

    // The bare words, joined by spaces.
    void words(Text help, std::string& target) const {
        const auto addWord = [&target](Text word) { target += (target.empty() ? "" : " ") + word; };
        value("TEXT", "", help, addWord)->expected(1, -1)->allow_extra_args()->required();
    }

    template <typename Target>
    void integer(Text names, Text help, Target& target, int least, int most) const {
        value(names, "N", help,
              [=, &target](Text text) { target = static_cast<int>(readInteger(mainName(names), text, least, most)); });
    }

    // As in llama.cpp, the values from -1 up to `least` leave the choice to the program.
    template <typename Integer>
    void automatic(Text names, Text help, std::optional<Integer>& target, int64_t least, int64_t most) const {
        value(names, "N", help, [=, &target](Text text) {
            const int64_t number = readInteger(mainName(names), text, -1, most);
            target = number < least ? std::nullopt : std::optional(static_cast<Integer>(number));
        });
    }

    void number(Text names, Text help, std::optional<float>& target, double least, double most) const {
        value(names, "X", help,
              [=, &target](Text text) { target = static_cast<float>(readNumber(mainName(names), text, least, most)); });
    }

    void flag(Text names, Text help, bool& target) const {
        app_->add_flag_callback(names, [&target] { target = true; }, help);
    }

    // Lets one llama.cpp command line serve every subcommand.
    void forRunAlone(Text name) const {
        value(name, "", "", [name](Text) {
            printMessage(fmt::format("Note: {} matters only to dray run.", mainName(name)));
        })->group("");
    }

    // As in llama.cpp, -1 and "auto" leave the choice to the program.
    void layers(Text name, Text help, std::optional<int>& target) const {
        value(name, "N|all", help, [name, &target](Text text) {
            if (text == "auto" || text == "-1") return target.reset();
            target = text == "all" ? kAllLayers : static_cast<int>(readInteger(name, text, 0, kAllLayers));
        });
    }

    CLI::Option* devices(Text help, std::vector<std::string>& target) const {
        return value("--device", "NAME,...", help, [&target](Text text) {
            for (const std::string_view device : splitList(text, ", ")) target.emplace_back(device);
        });
    }

private:
    static std::string mainName(Text names) { return names.substr(0, names.find(',')); }

    CLI::App* app_;
};

class Parser {
public:
    Parser() {
        app_.set_version_flag("--version", "Dray " DRAY_VERSION);
        app_.require_subcommand(0, 1);
        addOutputFlags(Flags(&app_));
        Flags(&app_)
            .text("--open", "FILE", "Open the window with this model", arguments_.opened)
            ->expected(0, 1);  // a desktop entry's %f may be nothing

        addRun();
        addServe();
        addSearch();
        add(app_, "pull", "Download a model from the Hugging Face Hub, or bring it up to date", pullCommand)
            .text("NAME", "", "owner/repo[:QUANT], owner/repo/path/file.gguf or a Hub URL", arguments_.model)
            ->required();
        add(app_, "list", "List the models on this machine", listCommand);
        addWithModel("remove", "Delete a downloaded model, or forget an added one", removeCommand);
        addWithModel("inspect", "Say what a model is, from its headers", inspectCommand);
        addDevices();
        addPlan();
        addBench();
        addWithModel("tokenize", "Turn standard input into token ids", tokenizeCommand)
            .flag("--special", "Read the spellings of special tokens as those tokens", arguments_.specialTokens);
        addWithModel("template", "Render the JSON on standard input, {\"messages\": [...]}, as a prompt",
                     templateCommand)
            .text("--file,--template", "FILE", "A Jinja template; MODEL may then be left out", arguments_.templateFile);
        addLogits();
        addEncode();
        addConvert();
        addHistory();
        // Last, or the subcommands would inherit it.
        app_.footer("With no subcommand, Dray opens its window, or the terminal chat if there is no display.");
    }

    std::optional<Arguments> parse(std::vector<std::string> words) {
        if (!words.empty() && words[0] == "help") words[0] = "--help";
        const auto name = std::ranges::find_if(words, [](Text word) { return !word.starts_with('-'); });
        if (name != words.end() && std::find(words.begin(), name, "--open") == name) words = respellFor(*name, words);
        std::ranges::reverse(words);
        try {
            app_.parse(words);
        } catch (const CLI::Success& answer) {
            std::ostringstream text;
            app_.exit(answer, text);
            printResult(text.str());
            return std::nullopt;
        } catch (const CLI::ExtrasError& error) {
            // CLI11 lists them backwards, and the first is the one at fault.
            std::vector<std::string> extras = app_.remaining(true);
            std::erase(extras, "--");
            if (extras.empty()) throw UsageError(std::string(error.what()) + '.');
            const bool loose = arguments_.run.prompt && !extras[0].starts_with('-');
            throw UsageError(fmt::format("\"{}\" was not expected.{}", extras[0],
                                         loose ? " Put a prompt of several words in quotes." : ""));
        } catch (const CLI::ParseError& error) {
            throw UsageError(std::string(error.what()) + '.');
        }
        if (arguments_.run.raw && (arguments_.run.system || arguments_.run.reasoning != Thinking::Default))
            throw UsageError("--system and --reasoning need the chat template, which --raw leaves out.");
        if (arguments_.run.raw && !arguments_.run.attachments.empty())
            throw UsageError("--attach needs the chat template, which --raw leaves out.");
        if (arguments_.command != nullptr && !arguments_.opened.empty())
            throw UsageError("--open is for the window, and takes no subcommand.");
        settleModel();
        settleVision();
        return arguments_;
    }

private:
    std::vector<std::string> respellFor(Text name, const std::vector<std::string>& words) {
        const auto commands = app_.get_subcommands([&](const CLI::App* command) { return command->check_name(name); });
        if (commands.empty())
            throw UsageError(fmt::format(
                "\"{}\" is not a subcommand of this version of Dray. `dray run MODEL` chats with a model.", name));
        if (commands[0]->get_option_no_throw("--context") == nullptr) return words;

        const Respelling respelling = respellLlamaFlags(words, [&](Text word) {
            const CLI::Option* option = word.starts_with('-') ? commands[0]->get_option_no_throw(word) : nullptr;
            return option != nullptr && option->get_items_expected_max() > 0;
        });
        for (Text note : respelling.notes) printMessage("Note: " + note);
        return respelling.words;
    }

    // With -m, the first bare word is the prompt.
    void settleModel() {
        if (!flaggedModel_.empty()) {
            if (!arguments_.model.empty()) {
                if (arguments_.command != runCommand || arguments_.run.prompt)
                    throw UsageError("MODEL is given twice.");
                arguments_.run.prompt = arguments_.model;
            }
            arguments_.model = flaggedModel_;
        }
        const auto commands = app_.get_subcommands();
        const bool takesModel = !commands.empty() && commands[0]->get_option_no_throw("--model") != nullptr;
        const bool standIn = arguments_.command == serveCommand ||
                             (arguments_.command == templateCommand && !arguments_.templateFile.empty());
        if (takesModel && !standIn && arguments_.model.empty())
            throw UsageError(fmt::format("MODEL is missing. {}.", kModelHelp));

        PlanSettings& plan = arguments_.load.plan;
        if (!plan.split.empty() && plan.devices.size() == 1) {
            printMessage("Note: --split has no effect, as --device names one device.");
            plan.split.clear();
        }
    }

    void settleVision() {
        LoadSettings& load = arguments_.load;
        const bool pictures = !arguments_.pictures.files.empty();
        if (pictures && arguments_.run.raw)
            throw UsageError("--image needs the chat template, which --raw leaves out.");
        if (!load.sees && (pictures || !load.projector.empty()))
            throw UsageError("--image and --projector need the encoder, which --no-vision leaves out.");
        if (arguments_.command == benchCommand || arguments_.command == logitsCommand) {
            if (!std::exchange(load.projector, {}).empty()) printMessage("Note: --projector has no effect here.");
            load.sees = false;
        }
    }

    void addOutputFlags(const Flags& flags) {
        flags.flag("--json", "Print the result as one JSON value", arguments_.json);
        flags.flag("-v,--verbose", "Log the plan, devices and timings", arguments_.verbose);
    }

    Flags add(CLI::App& parent, Text name, Text help, void (*command)(const Arguments&)) {
        const Flags flags(parent.add_subcommand(name, help));
        flags.app()->callback([this, command] { arguments_.command = command; });
        addOutputFlags(flags);
        return flags;
    }

    void addSearch() {
        auto& search = arguments_.search;
        const Flags flags = add(app_, "search", "Search the Hugging Face Hub for models", searchCommand);
        flags.words("Words, owner/repo or a Hub URL", search.query.text);
        flags.value("--sort", "ORDER", "downloads (the default), trending, likes or updated",
                    [&search](Text text) { search.query.order = readSearchOrder(text); });
        flags.flag("--vision", "Only models that see pictures", search.query.vision);
        flags.flag("--fits", "Only models of a size that suits this machine", search.fits);
        flags.integer("--limit", "The most to list (20)", search.limit, 1, 500);
    }

    Flags addWithModel(Text name, Text help, void (*command)(const Arguments&)) {
        const Flags flags = add(app_, name, help, command);
        flags.text("MODEL", "", kModelHelp, arguments_.model);
        flags.text("-m,--model", "MODEL", "", flaggedModel_)->group("");
        return flags;
    }

    Flags addWithLoading(Text name, Text help, void (*command)(const Arguments&)) {
        const Flags flags = addWithModel(name, help, command);
        LoadSettings& load = arguments_.load;
        flags.automatic("--context,-c", "How many tokens the model can see", load.plan.context, 1, kMaxTokens);
        flags.automatic("--threads,-t", "How many threads compute", load.plan.threads, 1, kMaxThreads);
        flags.value("--memory", "SIZE", "The most RAM to use, such as 16G",
                    [&load](Text text) { load.plan.memoryLimit = readSize("--memory", text); });
        flags.value("--kv-type", "f16|q8_0", "How the context is stored", [&load](Text text) {
            if (text != "f16" && text != "q8_0")
                throw UsageError(fmt::format("--kv-type takes f16 or q8_0, not \"{}\".", text));
            load.plan.cacheType = text == "f16" ? CacheType::F16 : CacheType::Q8;
        });
        flags.devices("cpu, reference, or GPUs' ids or UUIDs from dray devices", load.plan.devices);
        flags.layers("--gpu-layers", "How many layers go on GPUs", load.plan.gpuLayers);
        flags.layers("--cpu-experts", "Keep the first N layers' routed experts off the GPUs", load.plan.cpuExperts);
        flags.value("--split", "X,...", "The devices' shares of the layers", [&load](Text text) {
            for (const std::string_view share : splitList(text, ",/ "))
                load.plan.split.push_back(readNumber("--split", share, 0, 1e6));
        });
        flags.text("--template", "FILE", "Another chat template", arguments_.templateFile);
        flags.value("--set", "KEY=VALUE", "Override a metadata key; may be repeated", [&load](Text text) {
            const size_t equals = text.find('=');
            if (equals == 0 || equals == std::string::npos)
                throw UsageError(fmt::format("--set takes KEY=VALUE, not \"{}\".", text));
            load.overrides.emplace_back(text.substr(0, equals), text.substr(equals + 1));
        });
        flags.text("--projector", "FILE", "The vision projector; by default, the one beside the model", load.projector);
        flags.app()->add_flag_callback("--no-vision", [&load] { load.sees = false; }, "Load no vision encoder");
        return flags;
    }

    void addPictureFlags(const Flags& flags) {
        auto& pictures = arguments_.pictures;
        flags.value("--image", "FILE", "A picture; may be repeated", [&pictures](Text text) {
            if (text.empty()) throw UsageError("--image needs a file's name.");
            pictures.files.push_back(text);
        });
        flags.value("--detail", "low|medium|full", "How finely pictures are seen (full); less is quicker",
                    [&pictures](Text text) { pictures.detail = readDetail(text); });
    }

    void addRun() {
        const Flags flags = addWithLoading("run", "Answer a prompt, or with none, chat in the terminal", runCommand);
        auto& run = arguments_.run;
        const auto takePrompt = [&run](Text text) {
            if (std::exchange(run.prompt, text)) throw UsageError("PROMPT is given twice.");
        };
        flags.value("PROMPT", "", "What to answer; - reads it from standard input", takePrompt);
        flags.value("-p,--prompt", "PROMPT", "", takePrompt)->group("");
        flags.text("--system", "TEXT", "The system prompt", run.system);
        flags.flag("--raw", "Continue the text, with no chat template", run.raw);
        addReplyFlags(flags);
        flags.value("--stop", "TEXT", "End the reply before this text; may be repeated",
                    [&run](Text text) { run.generation.stopStrings.push_back(text); });
        addPictureFlags(flags);
        flags.value("--attach", "FILE", "A text file, source file, PDF or picture; may be repeated", [&run](Text text) {
            if (text.empty()) throw UsageError("--attach needs a file's name.");
            run.attachments.push_back(text);
        });
    }

    void addReplyFlags(const Flags& flags) {
        auto& run = arguments_.run;
        SamplingSettings& sampling = run.generation.sampling;
        flags.automatic("--max-tokens,-n,--n-predict", "The longest reply", run.generation.maxTokens, 0, kMaxTokens);
        flags.number("--temperature,--temp", "0 is greedy", sampling.temperature, 0, 100);
        flags.integer("--top-k", "Sample among the N likeliest tokens; 0 is off", sampling.topK, 0, kMaxTokens);
        flags.number("--top-p", "Sample among the likeliest tokens that add up to X", sampling.topP, 0, 1);
        flags.number("--min-p", "Leave out tokens below X times the likeliest", sampling.minP, 0, 1);
        flags.number("--repeat-penalty", "1 is off", sampling.repeatPenalty, 0.01, 100);
        flags.number("--presence-penalty", "0 is off", sampling.presencePenalty, -100, 100);
        flags.number("--frequency-penalty", "0 is off", sampling.frequencyPenalty, -100, 100);
        flags.integer("--repeat-last-n", "How many recent tokens the penalties see; -1 is all", sampling.penaltyWindow,
                      -1, kMaxTokens);
        flags.automatic("--seed,-s", "Makes sampling repeatable", sampling.seed, 0, INT64_MAX);
        flags.value(
            "--reasoning", "off|low|medium|high",
            "Whether a model thinks before it answers, and how long, as far as its chat template has a say",
            [&run](Text text) {
                run.reasoning = thinkingNamed(text).value_or(Thinking::Default);
                if (run.reasoning == Thinking::Default || run.reasoning == Thinking::On) {
                    throw UsageError(fmt::format("--reasoning takes off, low, medium or high, not \"{}\".", text));
                }
            });
    }

    void addServe() {
        const Flags flags = addWithLoading("serve", "Answer other programs, through OpenAI's interface", serveCommand);
        auto& serve = arguments_.serve;
        flags.integer("--port", "The port to listen on (8080); 0 takes any free one", serve.port, 0, 65535);
        flags.text("--host", "ADDRESS", "The address to listen on (127.0.0.1); one beyond loopback needs a key",
                   serve.host);
        flags.text("--api-key", "KEY", "What clients must send; DRAY_API_KEY keeps it off the command line", serve.key);
        flags.text("--alias,-a", "NAME", "The id that clients know MODEL by", serve.alias);
        flags.value("--allow-host", "NAME", "Another name that clients reach the server by; may be repeated",
                    [&serve](Text name) { serve.hosts.push_back(name); });
        flags.value("--allow-origin", "ORIGIN", "A web page that may use the server, such as http://localhost:3000",
                    [&serve](Text origin) { serve.origins.push_back(origin); });
        addReplyFlags(flags);
        flags.forRunAlone("--prompt,-p");
        flags.forRunAlone("--system");
    }

    static void addReplyFlagsWithoutEffect(const Flags& flags) {
        for (const char* name :
             {"--system", "--temperature,--temp", "--top-k", "--top-p", "--min-p", "--repeat-penalty",
              "--presence-penalty", "--frequency-penalty", "--repeat-last-n", "--seed,-s"}) {
            flags.forRunAlone(name);
        }
    }

    void addDevices() {
        const Flags flags = add(app_, "devices", "List the devices that can run a model", devicesCommand);
        flags.flag("--check", "Check the GPUs' results against the CPU's, and time them", arguments_.checksDevices);
        flags.devices("The GPUs to check; by default, all but software ones", arguments_.load.plan.devices)
            ->needs("--check");
    }

    void addPlan() {
        const Flags flags = addWithLoading("plan", "Show where a model would go in memory", planCommand);
        flags.value("--gpus", "SIZE,...", "Imagine these GPUs in place of the real ones: 24G,24G", [this](Text text) {
            const std::vector<std::string_view> sizes = splitList(text, ",");
            if (sizes.empty()) throw UsageError("--gpus takes the GPUs' memory, such as 24G,24G.");
            for (const std::string_view size : sizes) arguments_.imaginedGpus.push_back(readSize("--gpus", size));
        });
        flags.forRunAlone("--image");
        flags.forRunAlone("--detail");
        flags.forRunAlone("--prompt,-p");
        flags.forRunAlone("--max-tokens,-n,--n-predict");
        addReplyFlagsWithoutEffect(flags);
    }

    void addBench() {
        const Flags flags = addWithLoading("bench", "Measure a model's speed on random tokens", benchCommand);
        auto& bench = arguments_.bench;
        flags.integer("--prompt,-p", "Tokens to read as a prompt (512); 0 skips the test", bench.prompt, 0,
                      kMaxBenchTokens);
        flags.integer("--generate,-n", "Tokens to generate (128); 0 skips the test", bench.generate, 0,
                      kMaxBenchTokens);
        flags.integer("--depth,-d", "Tokens already in the context (0)", bench.depth, 0, kMaxBenchTokens);
        flags.integer("--repeat,-r", "How many runs to average (3)", bench.repeat, 1, 1'000'000);
        addReplyFlagsWithoutEffect(flags);
    }

    void addLogits() {
        const Flags flags =
            addWithLoading("logits", "Write the logits at every position to a NumPy file", logitsCommand);
        auto& logits = arguments_.logits;
        flags.text("--tokens", "1,2,3", "Token ids; - reads them from standard input", logits.tokens)->required();
        flags.text("-o,--output", "FILE", "Where to write float32, tokens x vocabulary", logits.output)->required();
        flags.integer("--batch", "Feed N tokens at a time; 1 is the decoding path", logits.batch, 1, kMaxTokens);
    }

    void addEncode() {
        const Flags flags = addWithLoading("encode", "Write a picture's embeddings to a NumPy file", encodeCommand);
        addPictureFlags(flags);
        flags.app()->get_option("--image")->required();
        flags.text("-o,--output", "FILE", "Where to write float32, tokens x width", arguments_.pictures.output)
            ->required();
    }

    void addConvert() {
        const Flags flags = add(app_, "convert", "Write a safetensors checkpoint as a GGUF file", convertCommand);
        ConvertSettings& settings = arguments_.convert.settings;
        flags.text("FOLDER", "", "A checkpoint's folder or Hub name", arguments_.model)->required();
        flags.text("OUT", "", "The .gguf file to write", arguments_.convert.output)->required();
        const auto takeType = [&settings](Text text) {
            const auto type = std::ranges::find(kConvertTypes, hub::upperCase(text),
                                                [](Format format) { return std::string(infoOf(format).name); });
            if (type == kConvertTypes.end())
                throw UsageError(fmt::format("--type takes F32, F16, BF16, Q8_0 or Q4_0, not \"{}\".", text));
            settings.type = *type;
        };
        CLI::Option* type = flags.value("--type,--outtype", "F32|F16|BF16|Q8_0|Q4_0",
                                        "The matrices' type; by default, the one that they have", takeType);
        flags.flag("--widen", "Give INT4 matrices that type too, instead of Q4_0", settings.widens);
        flags.app()->get_option("--widen")->needs(type);
        flags.automatic("--threads,-t", "How many threads convert", settings.threads, 1, kMaxThreads);
    }

    void addHistory() {
        auto& history = arguments_.history;
        CLI::App& parent = *app_.add_subcommand("history", "The window's conversations");
        parent.require_subcommand(0, 1);
        parent.callback([this] {
            if (arguments_.command == nullptr)
                throw UsageError("history needs its subcommand: list, search, export or import.");
        });
        addOutputFlags(Flags(&parent));
        add(parent, "list", "List them, most recent first", historyListCommand);
        add(parent, "search", "List those with these words in the title or in one message", historySearchCommand)
            .words("Words, or their beginnings; case and accents do not matter", history.text);
        const Flags exporting = add(parent, "export", "Write them to a file", historyExportCommand);
        exporting.text("FILE", "", "Markdown if it ends in .md, and otherwise JSON", history.file)->required();
        exporting.value("--conversation", "ID", "Only this one; may be repeated",
                        [&history](Text id) { history.conversations.push_back(id); });
        add(parent, "import", "Add those of a file that are not here yet", historyImportCommand)
            .text("FILE", "", "Dray's JSON, or ChatGPT's export: the ZIP or its conversations.json", history.file)
            ->required();
    }

    CLI::App app_{"Dray runs language models on this machine.", "dray"};
    Arguments arguments_;
    std::string flaggedModel_;
};

}  // namespace

std::optional<Arguments> parseArguments(const std::vector<std::string>& words) { return Parser().parse(words); }

}  // namespace dray::cli
