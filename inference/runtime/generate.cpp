#include "inference/runtime/generate.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "inference/runtime/encoder.h"
#include "inference/runtime/sequence.h"
#include "inference/text/grammar/reply_grammar.h"
#include "inference/text/token_chooser.h"
#include "inference/vision/description.h"

namespace dray {
namespace {

using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// The tokens that the model would have written for the beginning that is given as text.
std::vector<Token> tokensOfBeginning(const Tokenizer& tokenizer, const ReplyFormat& format,
                                     const GenerationSettings& settings) {
    const PromptText text = beginningOfReply(format, settings.begunReasoning, settings.begunText);
    return text.pieces.empty() ? std::vector<Token>() : tokenizer.encode(text);
}

// A recurrent state or a window cannot be wound back, so it is saved where a later prompt is likely to part.
std::vector<size_t> checkpointsAfter(size_t held, const Prompt& prompt, const GenerationSettings& settings) {
    std::vector<size_t> counts;
    for (const size_t parting : prompt.partings) {
        if (parting >= held) counts.push_back(parting - held);
    }
    // Only an aside, such as a title, is hurried from the start. Its second copy could push out the conversation's.
    if (settings.answerNow.stop_requested() && counts.size() > 1) counts.pop_back();
    return counts;
}

// Reads the prompt, which ends with any tokens that the reply has already, then samples until something ends the reply.
StopReason run(Sequence& sequence, const Prompt& whole, const GenerationSettings& settings, ReplyStream& stream,
               const Control& control, Generation& result) {
    const Model& model = sequence.model();
    const std::span<const Token> prompt = whole.tokens;
    std::optional<Constraint> constraint = constraintFor(model.text(), whole.reply, settings.demands);
    for (const Token token : constraint ? std::span(result.tokens) : std::span<Token>()) {
        if (!constraint->allows(token)) fail(Fault::BadRequest, "The reply's given beginning does not fit its schema.");
        constraint->advance(token);
    }
    TokenChooser chooser({settings.sampling.over(model.text().recommendedSampling()), prompt}, settings.biases,
                         std::move(constraint));
    const auto reachedLimit = [&] { return settings.maxTokens && std::ssize(result.tokens) >= *settings.maxTokens; };

    const auto noteDiskUse = [&, before = model.diskUse()] {
        if (model.plan().diskBytes == 0) return;
        result.disk = model.diskUse().since(before);
        if (settings.onDiskUse) settings.onDiskUse(result.disk);
    };
    const Control ofPrompt{control.stop, [&](const Progress& progress) {
                               noteDiskUse();
                               control.report(progress);
                           }};

    const Clock::time_point promptStart = Clock::now();
    result.promptTokens = static_cast<int>(prompt.size()) - result.begunTokens;
    const size_t held = sequence.keepPrefixOf(prompt);
    result.reusedTokens = std::min(static_cast<int>(held), result.promptTokens);
    const auto rows = std::span(whole.pictureRows).subspan(countPictureRows(prompt.first(held)));
    std::span<const float> logits =
        sequence.append(prompt.subspan(held), ofPrompt, rows, checkpointsAfter(held, whole, settings));
    result.promptSeconds = secondsSince(promptStart);

    Clock::time_point firstToken;
    const Control withoutProgress{control.stop};
    while (!reachedLimit()) {
        control.throwIfStopped();
        const bool first = std::ssize(result.tokens) == result.begunTokens;
        if (const auto closing = settings.answerNow.stop_requested() ? stream.reasoningEnd() : std::nullopt) {
            for (const Token token : model.text().tokenizer().encode(*closing, Tokenizer::Specials::AsTokens)) {
                stream.add(result.tokens.emplace_back(token));
            }
        }
        if (const auto unread = std::span(result.tokens).subspan(sequence.tokens().size() - result.promptTokens);
            !unread.empty()) {
            if (std::ssize(sequence.tokens()) + std::ssize(unread) > model.plan().context)
                return StopReason::ContextFull;
            logits = sequence.append(unread, withoutProgress);
            noteDiskUse();
        }
        const Token token = chooser.choose(logits);
        if (model.text().isEnd(token)) return StopReason::End;
        if (settings.onOdds)
            settings.onOdds(oddsOf(token, logits, settings.alternatives, model.text().tokenizer().vocabulary()));
        if (first) firstToken = Clock::now();
        result.generationSeconds = secondsSince(firstToken);
        result.tokens.push_back(token);
        stream.add(token);
        if (stream.foundStopString()) return StopReason::StopString;
    }
    return StopReason::MaxTokens;
}

PromptPictures picturesFor(const Model& model, const EncodedPictures& pictures) {
    if (pictures.empty()) return {};
    if (model.encoder() == nullptr) throw Error(Fault::Unsupported, model.blindness());
    const Sight& sight = model.encoder()->sight();
    for (const auto& picture : pictures) {
        if (picture->rows.empty() || std::ssize(picture->rows) != int64_t{picture->layout.rows()} * sight.width()) {
            fail(Fault::BadRequest, "A picture was encoded for another model.");
        }
    }
    return {sight.description().marks, pictures};
}

template <typename MakePrompt>
Generation generate(Sequence& sequence, const GenerationSettings& settings, const ReplySink& sink,
                    const Control& control, MakePrompt makePrompt) {
    if (settings.maxTokens && *settings.maxTokens < 0) {
        fail(Fault::BadRequest, "The limit on tokens is {}, and must be 0 or more.", *settings.maxTokens);
    }
    Generation result{.tokens = settings.begun};
    bool replaying = true;
    const auto record = [&](const ReplyEvent& event) {
        (event.kind == ReplyEvent::Kind::Text ? result.text : result.reasoning) += event.text;
        if (sink && !replaying) sink(event);
    };
    const TextModel& own = sequence.model().text();
    const auto other = settings.chatTemplate ? std::optional(own.withTemplate(*settings.chatTemplate)) : std::nullopt;
    const TextModel& text = other ? *other : own;
    std::optional<ReplyStream> stream;
    try {
        Prompt prompt = makePrompt(text, sequence.model().plan().context);
        stream.emplace(text.tokenizer().vocabulary(), prompt.reply, settings.stopStrings, record);
        if (result.tokens.empty()) result.tokens = tokensOfBeginning(text.tokenizer(), prompt.reply, settings);
        result.begunTokens = static_cast<int>(result.tokens.size());
        for (const Token token : result.tokens) {
            if (!text.tokenizer().vocabulary().contains(token)) {
                fail(Fault::BadRequest, "Another model began this reply, so it cannot be continued. Regenerate it.");
            }
            prompt.tokens.push_back(token);
            stream->add(token);
        }
        replaying = false;
        result.stop = run(sequence, prompt, settings, *stream, control, result);
    } catch (const Error& error) {
        // What the stream holds back stays unsaid, as it will after the same tokens when the reply goes on.
        if (error.fault() == Fault::DeviceLost || error.fault() == Fault::Io)
            throw BrokenReply(error, std::move(result));
        if (error.fault() != Fault::Stopped) throw;
        result.stop = StopReason::Stopped;
    }
    if (stream) result.calls = stream->finish();
    if (!settings.demands.allowsSeveralCalls && !result.calls.empty()) result.calls.resize(1);
    return result;
}

}  // namespace

Generation generateReply(Sequence& sequence, const Json& variables, const GenerationSettings& settings,
                         const ReplySink& sink, const Control& control) {
    return generate(sequence, settings, sink, control, [&](const TextModel& model, int context) {
        return model.chatPrompt(variables, sequence.tokens(), context, control,
                                picturesFor(sequence.model(), settings.pictures));
    });
}

void readAhead(Sequence& sequence, const Json& variables, const GenerationSettings& settings, const Control& control) {
    const Model& model = sequence.model();
    const TextModel text = settings.chatTemplate ? model.text().withTemplate(*settings.chatTemplate) : model.text();
    const auto promptWith = [&](const char* message) {
        Json longer = variables;
        longer["messages"].push_back({{"role", "user"}, {"content", message}});
        return text.chatPrompt(longer, sequence.tokens(), model.plan().context, control,
                               picturesFor(model, settings.pictures));
    };
    Prompt prompt = promptWith("Yes");
    prompt.tokens.erase(std::ranges::mismatch(prompt.tokens, promptWith("1").tokens).in1, prompt.tokens.end());
    const std::span<const Token> tokens = prompt.tokens;
    const size_t shared = std::ranges::mismatch(tokens, sequence.tokens()).in1 - tokens.begin();
    if (shared == tokens.size()) return;
    sequence.rewind(shared);
    const size_t held = sequence.tokens().size();
    std::erase_if(prompt.partings, [&](size_t parting) { return parting >= tokens.size(); });
    sequence.append(tokens.subspan(held), control,
                    std::span(prompt.pictureRows).subspan(countPictureRows(tokens.first(held))),
                    checkpointsAfter(held, prompt, settings));
}

Generation continueText(Sequence& sequence, std::string_view text, const GenerationSettings& settings,
                        const ReplySink& sink, const Control& control) {
    return generate(sequence, settings, sink, control, [&](const TextModel& model, int context) {
        using enum Tokenizer::Specials;
        return model.plainPrompt(text, sequence.tokens(), context, control,
                                 settings.readsSpecialTokens ? AsTokens : AsText);
    });
}

}  // namespace dray
