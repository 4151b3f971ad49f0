#include "app/cli/commands.h"
#include "app/cli/input.h"
#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/npy_file.h"
#include "app/cli/terminal.h"
#include "app/cli/values.h"
#include "inference/runtime/sequence.h"

namespace dray::cli {
namespace {

// Takes what `dray tokenize` prints, in either form.
std::vector<Token> readTokens(const std::string& argument) {
    const std::string text = argument == "-" ? decodeText(readAllInput()) : argument;
    std::vector<Token> tokens;
    for (const std::string_view id : splitList(text, ",[] \t\r\n")) {
        tokens.push_back(static_cast<Token>(readInteger("--tokens", id, 0, INT32_MAX)));
    }
    if (tokens.empty()) throw UsageError("--tokens needs at least one id.");
    return tokens;
}

}  // namespace

void logitsCommand(const Arguments& arguments) {
    const std::vector<Token> tokens = readTokens(arguments.logits.tokens);
    NpyFile output(arguments.logits.output);
    const std::shared_ptr<const Model> model = loadModel(arguments, static_cast<int>(tokens.size()));
    Sequence sequence(model);

    const Interruptible work;
    const size_t batch = arguments.logits.batch.value_or(tokens.size());
    output.begin(tokens.size(), model->vocabularySize());
    for (size_t at = 0; at < tokens.size(); at += batch) {
        sequence.appendAndScore(std::span(tokens).subspan(at, std::min(batch, tokens.size() - at)),
                                [&](std::span<const float> logits) { output.addRows(logits); },
                                {work.token(), showProgress});
    }
    output.finish();
    clearStatus();
}

}  // namespace dray::cli
