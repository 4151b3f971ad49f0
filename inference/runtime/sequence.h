#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "inference/core/control.h"
#include "inference/core/token.h"
#include "inference/runtime/model.h"

namespace dray {

struct SequenceState;

// One conversation's state in a model. A model's sequences share its scratch memory, so use them from one thread.
class Sequence {
public:
    // The embedding of each negative token, in their order.
    using PictureRows = std::span<const float* const>;
    using LogitsSink = std::function<void(std::span<const float> logits)>;

    explicit Sequence(std::shared_ptr<const Model> model);
    ~Sequence();

    const Model& model() const { return *model_; }
    // The tokens whose state is held.
    std::span<const Token> tokens() const { return tokens_; }

    // Forgets what follows the longest prefix of `prompt` that is held, short of its last token. Returns that length.
    size_t keepPrefixOf(std::span<const Token> prompt);
    void rewind(size_t length);

    // Computes further tokens, and returns the last one's logits, which last until the model next runs. If it is
    // stopped (Fault::Stopped), the spans that were finished are kept. Fault::ContextFull if they do not fit.
    std::span<const float> append(std::span<const Token> tokens, const Control& control = {}, PictureRows rows = {});
    // The same, with the logits of every one of them, in order.
    void appendAndScore(std::span<const Token> tokens, const LogitsSink& sink, const Control& control = {});

private:
    enum class Logits { Last, All };

    void check(std::span<const Token> tokens, PictureRows rows) const;
    void advance(std::span<const Token> tokens, PictureRows rows, Logits logits, const LogitsSink& sink,
                 const Control& control);

    std::shared_ptr<const Model> model_;
    std::unique_ptr<SequenceState> state_;
    std::vector<Token> tokens_;
};

}  // namespace dray
