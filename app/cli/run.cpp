#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/input.h"
#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/pictures.h"
#include "app/cli/terminal.h"
#include "app/reports/describe.h"
#include "inference/runtime/sequence.h"
#include "inference/text/text_model.h"

namespace dray::cli {
namespace {

constexpr std::string_view kChatHelp =
    "Ctrl+C stops a reply, /image FILE adds a picture to the next message, /clear starts afresh, and /exit or Ctrl+D "
    "leaves.";

const char* nameOf(StopReason reason) {
    if (reason == StopReason::Stopped) return "stopped";
    return reason == StopReason::MaxTokens || reason == StopReason::ContextFull ? "length" : "end";
}

Json variablesFor(const Json& messages, const std::string& reasoning) {
    Json variables = {{"messages", messages}};
    if (reasoning.empty()) return variables;
    // DeepSeek's and Kimi's templates use the second name.
    for (const char* name : {"enable_thinking", "thinking"}) variables[name] = reasoning != "off";
    if (reasoning != "off") variables["reasoning_effort"] = reasoning;
    return variables;
}

Json userMessage(const std::string& text, size_t pictures) {
    if (pictures == 0) return {{"role", "user"}, {"content", text}};
    Json parts(pictures, {{"type", "image"}});
    parts.push_back({{"type", "text"}, {"text", text}});
    return {{"role", "user"}, {"content", parts}};
}

// --reasoning works through the chat template alone, and most templates know only some of its values, or none.
void noteIgnoredReasoning(const TextModel& text, const std::string& reasoning) {
    const auto promptAt = [&](const char* level) {
        Json variables = variablesFor(Json::array({{{"role", "user"}, {"content", "Hi"}}}), level);
        variables["add_generation_prompt"] = true;
        return text.render(variables).joined();
    };
    try {
        if (promptAt("low") != promptAt("high")) return;
        if (promptAt("off") == promptAt("high")) {
            printMessage("Note: --reasoning has no effect, as this model's chat template has no such setting.");
        } else if (reasoning != "off") {
            printMessage("Note: this model's reasoning is only on or off, so low, medium and high are the same.");
        }
    } catch (const Error&) {
        return;  // if the template refuses the real conversation too, the reply will say why
    }
}

// Streams the answer to standard output and the reasoning to standard error, ending the line of each.
class ReplyPrinter {
public:
    void print(const ReplyEvent& event) {
        if (unfinished_ != event.kind) endLine();
        write(event.kind, event.text);
        unfinished_ = event.text.ends_with('\n') ? std::nullopt : std::optional(event.kind);
    }

    void endLine() {
        if (const auto kind = std::exchange(unfinished_, std::nullopt)) write(*kind, "\n");
    }

private:
    static void write(ReplyEvent::Kind kind, std::string_view text) {
        kind == ReplyEvent::Kind::Text ? printResult(text) : printAside(text);
    }

    std::optional<ReplyEvent::Kind> unfinished_;
};

class Chat {
public:
    explicit Chat(const Arguments& arguments) : arguments_(arguments), sequence_(loadModel(arguments)) { clear(); }

    const Model& model() const { return sequence_.model(); }

    void clear() {
        messages_ = Json::array();
        if (arguments_.run.system) messages_.push_back({{"role", "system"}, {"content", *arguments_.run.system}});
        pictures_.clear();
        sentPictures_ = 0;
    }

    // They go with the next message.
    void attach(std::span<const PictureFile> files) {
        const EncodedPictures added = encodePictures(model(), files, arguments_.pictures.detail, pictures_);
        pictures_.insert(pictures_.end(), added.begin(), added.end());
    }

    // If it throws, or is stopped before a word, the conversation is as it was.
    StopReason answer(const std::string& prompt) {
        Json messages = messages_;
        messages.push_back(userMessage(prompt, pictures_.size() - sentPictures_));
        ReplyPrinter printer;
        const ReplySink sink = [&](const ReplyEvent& event) {
            if (!arguments_.json) printer.print(event);
        };
        const Interruptible work;
        const Control control{work.token(), showProgress};
        GenerationSettings settings = arguments_.run.generation;
        settings.pictures = pictures_;
        Generation generation;
        try {
            generation = arguments_.run.raw ? continueText(sequence_, prompt, settings, sink, control)
                                            : generateReply(sequence_, variablesFor(messages, arguments_.run.reasoning),
                                                            settings, sink, control);
        } catch (const BrokenReply&) {
            printer.endLine();
            throw;
        } catch (const Error& error) {
            if (error.fault() != Fault::ContextFull || pictures_.empty()) throw;
            fail(error.fault(), "{} Raise --context, or lower --detail so that pictures cost less.", error.what());
        }
        printer.endLine();
        report(generation);
        if (generation.stop != StopReason::Stopped || !generation.text.empty()) {
            messages.push_back({{"role", "assistant"}, {"content", generation.text}});
            messages_ = std::move(messages);
            sentPictures_ = pictures_.size();
        }
        return generation.stop;
    }

private:
    void report(const Generation& generation) const {
        if (generation.stop == StopReason::ContextFull) {
            printMessage(fmt::format(
                "Note: the reply was cut short, as the context of {} tokens is full. --context sets its size.",
                model().plan().context));
        }
        if (arguments_.verbose) printMessage(app::describeGeneration(generation));
        if (!arguments_.json) return;
        printJson({{"text", generation.text},
                   {"reasoning", generation.reasoning},
                   {"tokens", generation.tokens},
                   {"stop", nameOf(generation.stop)},
                   {"prompt_tokens", generation.promptTokens},
                   {"reused_tokens", generation.reusedTokens},
                   {"load_seconds", model().loadSeconds()},
                   {"prompt_per_second", generation.promptPerSecond()},
                   {"generated_per_second", generation.generatedPerSecond()}});
    }

    const Arguments& arguments_;
    Sequence sequence_;
    Json messages_;
    EncodedPictures pictures_;
    size_t sentPictures_ = 0;  // the rest wait for a message
};

void attachTyped(Chat& chat, std::string_view typed) {
    const std::string path = pathFromTyped(typed);
    if (path.empty()) fail(Fault::BadRequest, "/image needs a file's name.");
    chat.attach(checkPictures({path}));
}

// A person can go on after a turn that fails. A script is told by the exit status.
void converse(Chat& chat) {
    const bool person = inputIsTerminal();
    if (person) printMessage(fmt::format("Chatting with {}. {}", chat.model().summary().name, kChatHelp));
    for (LineReader reader;;) {
        if (person) printAside("\n> ");
        const std::optional<std::string> line = reader.next();
        if (!line && person) printMessage("");
        if (!line || line == "/exit" || line == "/quit" || line == "/bye") return;
        try {
            if (line == "/clear") {
                chat.clear();
            } else if (line == "/help") {
                printMessage(kChatHelp);
            } else if (const std::string_view command = "/image"; line->substr(0, line->find(' ')) == command) {
                attachTyped(chat, line->substr(command.size()));
            } else if (line->find_first_not_of(" \t") != std::string::npos) {
                chat.answer(*line);
            }
        } catch (const Error& error) {
            if (!person || error.fault() == Fault::Io || error.fault() == Fault::DeviceLost) throw;
            printMessage(
                fmt::format("{}{}", error.what(), error.fault() == Fault::ContextFull ? " /clear starts afresh." : ""));
        }
    }
}

}  // namespace

void runCommand(const Arguments& arguments) {
    std::optional<std::string> prompt = arguments.run.prompt;
    if (prompt == "-") prompt = decodeText(readAllInput());
    const std::vector<PictureFile> pictures = checkPictures(arguments.pictures.files);
    Chat chat(arguments);
    chat.attach(pictures);
    if (!arguments.run.reasoning.empty()) noteIgnoredReasoning(chat.model().text(), arguments.run.reasoning);
    if (!prompt) return converse(chat);
    if (chat.answer(*prompt) == StopReason::Stopped) throw Error(Fault::Stopped, "Stopped.");
}

}  // namespace dray::cli
