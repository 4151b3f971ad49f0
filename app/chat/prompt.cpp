#include "app/chat/prompt.h"

#include "app/documents/document.h"

namespace dray::app {
namespace {

bool didNotFit(const Message& reply) {
    const Remedy remedy = reply.failure.remedy;
    return reply.parts.empty() &&
           (remedy == Remedy::MakeRoom || remedy == Remedy::LessDetail || remedy == Remedy::MoreContext);
}

void addParagraph(std::string& text, const std::string& more) {
    text += text.empty() || more.empty() ? more : "\n\n" + more;
}

}  // namespace

Thread::Thread(const Conversation& conversation, const Id& last, std::optional<std::string> ownTemplate)
    : settings(conversation.settings), chatTemplate(std::move(ownTemplate)) {
    Id seen;
    for (const Message* message : conversation.branchTo(last)) {
        if (didNotFit(*message) && !messages.empty() && messages.back().id == message->parent) messages.pop_back();
        if (message->role == Role::Assistant && !message->parts.empty() && !message->edited) seen = message->firstSeen;
        const auto isShown = [](const Part& part) { return part.kind != Part::Kind::Reasoning; };
        if (message->deleted || std::ranges::none_of(message->parts, isShown)) continue;
        messages.push_back({.id = message->id, .role = message->role});
        std::ranges::copy_if(message->parts, std::back_inserter(messages.back().parts), isShown);
    }
    if (settings.dropsOldTurns) firstSeen = indexOf(seen);
}

size_t Thread::indexOf(const Id& message) const {
    const auto found = std::ranges::find(messages, message, &Message::id);
    return found == messages.end() ? 0 : found - messages.begin();
}

ChatRequest Thread::request(size_t first) const {
    ChatRequest request{.settings = {.sampling = settings.sampling,
                                     .stopStrings = settings.stopStrings,
                                     .maxTokens = settings.maxTokens,
                                     .chatTemplate = chatTemplate},
                        .thinking = settings.thinking};
    std::vector<PromptMessage>& prompt = request.messages;
    if (!settings.systemPrompt.empty()) prompt.push_back({Role::System, settings.systemPrompt});
    for (size_t index = 0; index < messages.size(); ++index) {
        const Message& message = messages[index];
        if (index < first && message.role != Role::System) continue;
        if (prompt.empty() || prompt.back().role != message.role) prompt.push_back({message.role});
        std::string documents;
        for (const Part& part : message.parts) {
            if (part.kind == Part::Kind::Picture) prompt.back().pictures.push_back(part.attachment);
            if (part.kind == Part::Kind::Document) documents += withDocument(part.attachment.name, part.text);
        }
        addParagraph(prompt.back().text, documents + message.text());
    }
    return request;
}

int64_t tokensOf(ChatRequest request, const Prompter& prompter, const Vision& vision) {
    if (!vision.sees()) withholdPictures(request.messages);
    return prompter.count(request) + vision.cost(picturesIn(request.messages));
}

size_t firstThatFits(const Thread& thread, const LoadedModel& model, int64_t begun, const std::stop_token& stop) {
    constexpr int kAmpleReply = 4096;
    const int context = model.plan.context;
    const auto fitsIn = [&](size_t first, int tokens) {
        Control{stop}.throwIfStopped();
        return tokensOf(thread.request(first), *model.prompter, model.vision) + begun <= tokens;
    };
    const int room = context - std::min(context / 4, kAmpleReply);
    if (fitsIn(0, room)) return 0;
    if (thread.firstSeen > 0 && fitsIn(thread.firstSeen, room)) return thread.firstSeen;

    std::vector<size_t> turns;
    for (size_t index = 0; index < thread.messages.size(); ++index) {
        if (thread.messages[index].role == Role::User) turns.push_back(index);
    }
    if (turns.empty()) return 0;
    return *std::partition_point(turns.begin(), turns.end() - 1,
                                 [&](size_t first) { return !fitsIn(first, context / 2); });
}

std::vector<Attachment> picturesIn(const std::vector<PromptMessage>& prompt) {
    std::vector<Attachment> all;
    for (const PromptMessage& message : prompt) all.insert(all.end(), message.pictures.begin(), message.pictures.end());
    return all;
}

void withholdPictures(std::vector<PromptMessage>& prompt) {
    for (PromptMessage& message : prompt) {
        for (; !message.pictures.empty(); message.pictures.pop_back()) {
            message.text.insert(0, "[A picture was attached here, which you cannot see.]\n");
        }
    }
}

std::optional<Failure> obstacleTo(const Message& question, std::span<const Attachment> pictures,
                                  const LoadedModel& model) {
    const Vision& vision = model.vision;
    const std::vector<Attachment> own = question.pictures();
    if (!vision.sees()) {
        if (own.empty()) return std::nullopt;
        return Failure{"This message has a picture, so it has not been answered. " + vision.blindness,
                       Remedy::ChooseModel};
    }
    const int context = model.plan.context;
    if (pictures.empty() || vision.fits(pictures, context)) return std::nullopt;
    const int earlier = vision.cost(pictures) - vision.cost(own);
    return Failure{
        fmt::format("The pictures take {} tokens, too many for a context of {}.", vision.cost(pictures), context),
        vision.detailToFit(own, context - earlier) ? Remedy::LessDetail : Remedy::MoreContext};
}

}  // namespace dray::app
