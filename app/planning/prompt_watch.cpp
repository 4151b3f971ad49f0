#include "app/planning/prompt_watch.h"

#include "app/library/resolve.h"

namespace dray::app {
namespace {

int boundedCount(int64_t tokens) { return static_cast<int>(std::clamp<int64_t>(tokens, 0, 1'000'000'000)); }

std::stop_token renewed(std::stop_source& source) {
    std::exchange(source, {}).request_stop();
    return source.get_token();
}

}  // namespace

PromptWatch::PromptWatch(ModelSlot& slot, ConversationStore& store, ChatService& chat, Planning planning)
    : slot_(slot), store_(store), chat_(chat), planning_(std::move(planning)) {
    using namespace std::chrono_literals;
    pause_.setSingleShot(true);
    pause_.setInterval(150ms);
    connect(&pause_, &QTimer::timeout, this, &PromptWatch::count);
    const auto countSoon = [this] { pause_.start(); };
    connect(&store, &ConversationStore::conversationChanged, this, countSoon);
    connect(&store, &ConversationStore::settingsChanged, this, countSoon);
    connect(&store, &ConversationStore::messageChanged, this, [this](const Id& conversation) {
        if (conversation == conversation_ && !chat_.busy(conversation)) pause_.start();
    });
    connect(&chat, &ChatService::turnsChanged, this, countSoon);
    connect(&chat, &ChatService::chatTemplateChanged, this, &PromptWatch::findTraits);
    connect(&slot, &ModelSlot::settingsChanged, this, countSoon);
    connect(&slot, &ModelSlot::stateChanged, this, &PromptWatch::onSlotState);
    onSlotState();
}

PromptWatch::~PromptWatch() {
    for (std::stop_source* work : {&reading_, &counting_, &previewing_}) work->request_stop();
}

void PromptWatch::onSlotState() {
    if (std::exchange(name_, slot_.name()) != slot_.name()) adopt(std::nullopt);
    if (slot_.state() == ModelSlot::State::Ready) return adopt(slot_.model());
    if (model_ || name_.empty() || slot_.state() != ModelSlot::State::Unloaded) return;
    worker_.runUnless(
        renewed(reading_),
        [this, name = name_]() -> std::optional<LoadedModel> {
            const auto path = findModel(name);
            if (!path) return std::nullopt;
            return LoadedModel{
                planning_.outline(*path).summary, {}, planning_.vision(*path), planning_.prompter(*path)};
        },
        [this](const std::optional<LoadedModel>& model) { adopt(model); },
        [](const Failure&) {});  // loading will explain
}

void PromptWatch::adopt(std::optional<LoadedModel> model) {
    renewed(reading_);
    model_ = std::move(model);
    if (!model_ && std::exchange(traits_, std::nullopt)) emit traitsChanged();
    findTraits();
}

void PromptWatch::findTraits() {
    pause_.start();
    if (!model_) return;
    worker_.runUnless(
        reading_.get_token(),
        [prompter = model_->prompter, jinja = chat_.chatTemplate()] { return prompter->traits(jinja); },
        [this](const Traits& traits) {
            traits_ = traits;
            emit traitsChanged();
        },
        [](const Failure&) {});
}

void PromptWatch::follow(const Id& conversation, const Draft& draft) {
    conversation_ = conversation;
    draft_ = draft;
    pause_.start();
}

Thread PromptWatch::threadWith(const Draft& draft) const {
    Conversation unbegun;
    unbegun.settings = store_.settingsOf(conversation_);
    const Conversation* open = store_.find(conversation_);
    const Conversation& conversation = open != nullptr ? *open : unbegun;
    Thread thread(conversation, conversation.leaf, chat_.chatTemplate());
    Message message{.role = Role::User, .parts = draft.attachments};
    message.append(Part::Kind::Text, draft.text);
    if (!message.parts.empty()) thread.messages.push_back(std::move(message));
    return thread;
}

void PromptWatch::count() {
    const auto show = [this](const Use& use) {
        if (std::exchange(use_, use) != use) emit useChanged();
    };
    const std::stop_token stop = renewed(counting_);
    if (!model_) return show({});
    const bool loaded = slot_.state() == ModelSlot::State::Ready && !slot_.outdated();
    const int64_t longest = model_->summary.context;
    const int64_t wanted = slot_.settings()[Knob::Context];
    const int64_t context = loaded || wanted <= 0 ? model_->plan.context
                            : longest > 0         ? std::min(wanted, longest)
                                                  : wanted;
    const Use unused{.context = boundedCount(context), .longestContext = boundedCount(longest)};
    const bool drafts = !draft_.text.empty() || !draft_.attachments.empty();
    worker_.runUnless(
        stop,
        [model = *model_, thread = threadWith(draft_), drafts, unused]() mutable {
            const auto tokens = [&] {
                if (thread.messages.empty()) return 0;
                return boundedCount(tokensOf(thread.request(thread.firstSeen), *model.prompter, model.vision));
            };
            Use use = unused;
            use.conversation = tokens();
            if (!drafts) return use;
            thread.messages.pop_back();
            const int whole = std::exchange(use.conversation, tokens());
            use.draft = std::max(0, whole - use.conversation);
            return use;
        },
        show, [=](const Failure&) { show(unused); });  // a reply will say what the template objects to
}

void PromptWatch::preview(std::optional<std::string> jinja, const OnPreview& onPreview) {
    const std::stop_token stop = renewed(previewing_);
    if (!model_) return onPreview("", 0, tr("The prompt can be shown once a model is on this machine.").toStdString());
    Thread thread = threadWith(draft_);
    thread.chatTemplate = std::move(jinja);
    if (thread.messages.empty()) thread.messages.push_back({.parts = {{Part::Kind::Text, "…"}}});
    worker_.runUnless(
        stop,
        [model = *model_, thread] {
            ChatRequest request = thread.request(thread.firstSeen);
            if (!model.vision.sees()) withholdPictures(request.messages);
            return std::pair(model.prompter->text(request), tokensOf(request, *model.prompter, model.vision));
        },
        [onPreview](const std::pair<std::string, int64_t>& prompt) {
            onPreview(prompt.first, boundedCount(prompt.second), "");
        },
        [onPreview](const Failure& failure) { onPreview("", 0, failure.message); });
}

}  // namespace dray::app
