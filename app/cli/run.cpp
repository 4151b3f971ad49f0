#include <nlohmann/json.hpp>

#include "app/cli/attachments.h"
#include "app/cli/commands.h"
#include "app/cli/input.h"
#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/documents/encodings.h"
#include "app/reports/describe.h"
#include "inference/runtime/sequence.h"
#include "inference/text/text_model.h"
#include "inference/text/thinking_choices.h"

namespace dray::cli {
namespace {

constexpr std::string_view kChatHelp =
    "Ctrl+C stops a reply, /attach FILE adds a document or picture to the next message, /clear starts afresh, and "
    "/exit or Ctrl+D leaves.";

const char* nameOf(StopReason reason) {
    if (reason == StopReason::Stopped) return "stopped";
    return reason == StopReason::MaxTokens || reason == StopReason::ContextFull ? "length" : "end";
}

Json variablesFor(const Json& messages, Thinking thinking) {
    Json variables = {{"messages", messages}};
    setThinking(variables, thinking);
    return variables;
}

Json userMessage(const std::string& text, size_t pictures) {
    if (pictures == 0) return {{"role", "user"}, {"content", text}};
    Json parts(pictures, {{"type", "image"}});
    parts.push_back({{"type", "text"}, {"text", text}});
    return {{"role", "user"}, {"content", parts}};
}

void noteIgnoredReasoning(const TextModel& text, Thinking reasoning) {
    const std::vector<Thinking> choices = thinkingChoicesOf(text);
    if (choices.empty()) {
        printMessage("Note: --reasoning has no effect, as this model's chat template has no such setting.");
    } else if (choices.back() == Thinking::On && reasoning != Thinking::Off) {
        printMessage("Note: this model's reasoning is only on or off, so low, medium and high are the same.");
    } else if (reasoning == Thinking::Off && choices.front() != Thinking::Off) {
        printMessage("Note: this model's reasoning cannot be turned off. The least is --reasoning low.");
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
        documents_.clear();
    }

    // They go with the next message.
    void attach(const Attachments& files) {
        const EncodedPictures added = encodePictures(model(), files.pictures, arguments_.pictures.detail, pictures_);
        pictures_.insert(pictures_.end(), added.begin(), added.end());
        documents_ += files.documents;
    }

    // If it throws, or is stopped before a word, the conversation is as it was.
    StopReason answer(const std::string& prompt) {
        Json messages = messages_;
        messages.push_back(userMessage(documents_ + prompt, pictures_.size() - sentPictures_));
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
            documents_.clear();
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
    std::string documents_;    // that wait for a message
};

void attachTyped(Chat& chat, std::string_view command, std::string_view typed) {
    const std::string path = pathFromTyped(typed);
    if (path.empty()) fail(Fault::BadRequest, "{} needs a file's name.", command);
    const Attachments files = command == "/image" ? Attachments{checkPictures({path})} : readAttachments({path});
    chat.attach(files);
    if (files.pictures.empty()) printMessage(fmt::format("{} goes with the next message.", path));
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
            } else if (const std::string word = line->substr(0, line->find(' '));
                       word == "/image" || word == "/attach") {
                attachTyped(chat, word, line->substr(word.size()));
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
    if (prompt == "-") prompt = app::toUtf8(readAllInput(), "Standard input");
    const std::vector<PictureFile> pictures = checkPictures(arguments.pictures.files);
    const Attachments attachments = readAttachments(arguments.run.attachments);
    // The encoder is loaded only if there are pictures.
    Arguments settled = arguments;
    for (const PictureFile& picture : attachments.pictures) settled.pictures.files.push_back(picture.name);
    Chat chat(settled);
    chat.attach({pictures});
    chat.attach(attachments);
    if (arguments.run.reasoning != Thinking::Default)
        noteIgnoredReasoning(chat.model().text(), arguments.run.reasoning);
    if (!prompt) return converse(chat);
    if (chat.answer(*prompt) == StopReason::Stopped) throw Error(Fault::Stopped, "Stopped.");
}

}  // namespace dray::cli
