#include "inference/text/token_chooser.h"

#include <algorithm>

namespace dray {

Token TokenChooser::choose(std::span<const float> logits) {
    if (biases_.empty() && !constraint_) return sampler_.sample(logits);
    changed_.assign(logits.begin(), logits.end());
    for (const auto& [token, bias] : biases_) {
        if (token < 0 || token >= std::ssize(logits))
            fail(Fault::BadRequest, "The model has no token {} to bias.", token);
        changed_[token] += bias;
    }
    // A model mostly keeps to the form by itself, and then the vocabulary need not be gone through.
    Token token = sampler_.draw(changed_);
    if (!constraint_) return sampler_.keep(token);
    if (!constraint_->allows(token)) {
        constraint_->forbidOthers(changed_);
        token = sampler_.draw(changed_);
    }
    // Rounding can end a draw on a candidate of no weight.
    if (!constraint_->allows(token)) token = static_cast<Token>(std::ranges::max_element(changed_) - changed_.begin());
    constraint_->advance(token);
    return sampler_.keep(token);
}

}  // namespace dray
