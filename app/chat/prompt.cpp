#include "app/chat/prompt.h"

namespace dray::app {

std::vector<PromptMessage> promptFor(const Conversation& conversation, const Id& last) {
    std::vector<const Message*> shown;
    for (const Message* message : conversation.branchTo(last)) {
        const Remedy remedy = message->failure.remedy;
        const bool didNotFit = message->parts.empty() && (remedy == Remedy::NewChat || remedy == Remedy::LessDetail ||
                                                          remedy == Remedy::MoreContext);
        if (didNotFit && !shown.empty()) {
            shown.pop_back();
        } else {
            shown.push_back(message);
        }
    }

    std::vector<PromptMessage> prompt;
    for (const Message* message : shown) {
        const std::string text = message->text();
        const std::vector<Attachment> pictures = message->pictures();
        if (text.empty() && pictures.empty()) continue;
        if (prompt.empty() || prompt.back().role != message->role) prompt.push_back({message->role});
        PromptMessage& joined = prompt.back();
        joined.text += joined.text.empty() || text.empty() ? text : "\n\n" + text;
        joined.pictures.insert(joined.pictures.end(), pictures.begin(), pictures.end());
    }
    return prompt;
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
