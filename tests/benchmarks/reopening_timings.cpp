// Prints how long a conversation waits for its reply's first token: when it is computed, and when another engine
// reopens it. Usage: reopening_timings MODEL FOLDER TOKENS, with one of make_model.py's models.

#include <fcntl.h>
#include <unistd.h>

#include <chrono>

#include "app/chat/local_engine.h"
#include "inference/core/units.h"

namespace {

using namespace dray;
using namespace dray::app;

Generation timeReply(const char* title, const std::string& model, const ChatRequest& request) {
    LocalEngine engine;
    engine.load(model, {.plan = {.context = 8192}}, {});
    const auto start = std::chrono::steady_clock::now();
    double seconds = 0;
    const auto onProgress = [&](const Progress& /*progress*/) {
        seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    Generation generation = engine.reply(request, {}, {{}, onProgress});
    fmt::print("| {} | {} tokens, {} reused | {:.2f} s |\n", title, generation.promptTokens, generation.reusedTokens,
               seconds);
    return generation;
}

void dropFromSystemCache(const std::filesystem::path& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    fsync(file);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
    if (argc != 4) return 2;
    const std::filesystem::path folder = argv[2];
    const SavedStates states(folder / "history.sqlite");
    states.forget("chat");
    ChatRequest request{.messages = {{Role::User, std::string(std::stoul(argv[3]), '1')}},
                        .settings = {.maxTokens = 1},
                        .keeping = StateKeeping{states, "chat", 8 * kGiB}};
    timeReply("computed", argv[1], request);
    for (const auto& file : std::filesystem::directory_iterator(folder / "states")) {
        fmt::print("| saved | {} | |\n", describeBytes(file.file_size()));
        dropFromSystemCache(file);
    }
    request.messages.push_back({Role::Assistant, "2"});
    request.messages.push_back({Role::User, "3456789"});
    timeReply("reopened, with a new message", argv[1], request);
}
