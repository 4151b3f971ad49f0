#pragma once

#include <QObject>
#include <QTimer>

#include "app/chat/chat_service.h"
#include "app/planning/planning.h"

namespace dray::app {

// What the chosen model would make of a conversation and its draft, from the model's headers until it is loaded.
class PromptWatch : public QObject {
    Q_OBJECT

public:
    using Traits = PromptTraits;
    // In tokens.
    struct Use {
        int conversation = 0;
        int draft = 0;
        int context = 0;         // zero while it is not known
        int longestContext = 0;  // that the model was trained for

        bool operator==(const Use&) const = default;
    };
    using OnPreview = std::function<void(std::string prompt, int tokens, std::string problem)>;

    PromptWatch(ModelSlot& slot, ConversationStore& store, ChatService& chat, Planning planning);
    ~PromptWatch() override;

    // Null while they are not known.
    const Traits* traits() const { return traits_ ? &*traits_ : nullptr; }
    const Use& use() const { return use_; }

    // Call it at every change: the count waits for a pause.
    void follow(const Id& conversation, const Draft& draft);
    // The exact prompt, with this template in place of the model's if one is given. A newer preview drops the older.
    void preview(std::optional<std::string> jinja, const OnPreview& onPreview);

signals:
    void traitsChanged();
    void useChanged();

private:
    void onSlotState();
    void adopt(std::optional<LoadedModel> model);
    void findTraits();
    void count();
    Thread threadWith(const Draft& draft) const;

    ModelSlot& slot_;
    ConversationStore& store_;
    ChatService& chat_;
    Planning planning_;
    std::string name_;
    std::optional<LoadedModel> model_;  // as it is, or would be, loaded
    std::optional<Traits> traits_;
    Use use_;
    Id conversation_;
    Draft draft_;
    QTimer pause_;
    std::stop_source reading_;
    std::stop_source counting_;
    std::stop_source previewing_;
    Worker worker_;
};

}  // namespace dray::app
