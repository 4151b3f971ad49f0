#pragma once

#include "app/chat/chat_service.h"
#include "tests/support/fake_engine.h"
#include "tests/support/patience.h"
#include "tests/support/support.h"

namespace dray::test {

using namespace app;

using Prompt = std::vector<PromptMessage>;

// The services of a chat, on a fake engine.
struct Services {
    explicit Services(const std::filesystem::path& file)
        : slot(
              std::make_unique<FakeEngine>(script), [](const std::string& name, const auto&) { return name; },
              [](const auto&, const ModelSettings& settings, const auto&) {
                  LoadSettings load{.plan = {.context = static_cast<int>(settings[Knob::Context])}};
                  for (const ChosenDevice& device : settings.chosenDevices()) load.plan.devices.push_back(device.id);
                  return load;
              }),
          store(file),
          chat(store, slot) {
        slot.choose("first.gguf");
    }
    ~Services() { script.deaf = false; }

    const Message& last() const { return *store.find(id)->find(store.find(id)->leaf); }
    void send(const std::string& text) { id = chat.send(id, text); }
    bool settles() const {
        return QTest::qWaitFor([this] { return !chat.busy(id); }, kPatience);
    }
    bool stopsMidReply() {
        script.piecesAllowed = 1;
        send("Hi");
        const bool began = QTest::qWaitFor([this] { return last().text() == "Hello"; }, kPatience);
        chat.stop(id);
        return began;
    }

    Script script;
    ModelSlot slot;
    ConversationStore store;
    ChatService chat;
    Id id;
};

}  // namespace dray::test
