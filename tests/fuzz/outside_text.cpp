// The smaller parsers, of what comes from clients, servers, models and users' files. The first byte picks one.

#include <array>

#include "app/documents/encodings.h"
#include "app/library/model_card.h"
#include "app/pictures/containers.h"
#include "app/remote/event_stream.h"
#include "app/server/api_request.h"
#include "app/server/body.h"
#include "app/server/refusal.h"
#include "tests/fuzz/targets.h"
#include "ui/markdown/stream.h"

namespace dray::fuzz {
namespace {

template <auto kRead>
void request(std::string_view input) {
    try {
        kRead(server::parseBody(input), {});
    } catch (const server::Refusal& refusal) {
        require(refusal.status / 100 == 4, "A bad request is the client's fault");
    }
}

void streamedMarkdown(std::string_view input) {
    markdown::Stream stream;
    stream.parse(input.substr(0, input.size() / 2));
    stream.parse(input);
}

void events(std::string_view input) {
    remote::EventStream parted;
    std::vector<std::string> all = parted.add(input.substr(0, input.size() / 2));
    for (std::string& event : parted.add(input.substr(input.size() / 2))) all.push_back(std::move(event));
    require(all == remote::EventStream().add(input), "Events do not depend on how they arrive");
}

void pictureStructure(std::string_view input) {
    app::pictures::turnOfExif(input);
    accepts([&] { app::pictures::inspectPngChunks(input); });
    app::pictures::turnOfWebp(input);
}

}  // namespace

void outsideText(std::string_view input) {
    constexpr std::array<void (*)(std::string_view), 7> kParsers{
        request<server::readChatRequest>,
        request<server::readCompletionRequest>,
        streamedMarkdown,
        events,
        pictureStructure,
        [](std::string_view text) { app::toUtf8(text, "The text"); },
        [](std::string_view text) { app::readModelCard(std::string(text)); }};
    const size_t parser = takeChoice(input, kParsers.size());
    kParsers[parser](input);
}

}  // namespace dray::fuzz
