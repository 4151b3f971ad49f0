#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "inference/core/control.h"
#include "inference/core/token.h"
#include "inference/runtime/model.h"
#include "inference/vision/picture.h"

namespace dray {

class Checkpoints;
class StateFile;
struct SequenceState;
struct TokenPlace;

// One conversation's state in a model. A model's sequences share its scratch memory, so use them from one thread.
class Sequence {
public:
    // The embedding of each negative token, in their order.
    using PictureRows = std::span<const PictureRow>;
    using LogitsSink = std::function<void(std::span<const float> logits)>;

    explicit Sequence(std::shared_ptr<const Model> model);
    ~Sequence();

    const Model& model() const { return *model_; }
    // The tokens whose state is held.
    std::span<const Token> tokens() const { return tokens_; }

    // Forgets what follows the longest prefix of `prompt` that is held, short of its last token. Returns the length
    // left. A model with a recurrent state or a sliding window may have to forget more: back to a checkpoint, or all.
    size_t keepPrefixOf(std::span<const Token> prompt);
    void rewind(size_t length);
    void keepCheckpoint();

    // Computes further tokens, and returns the last one's logits, which last until the model next runs. If it is
    // stopped (Fault::Stopped), the spans that were finished are kept, as far as `rewind` allows. Fault::ContextFull
    // if they do not fit. `checkpoints` are counts of these tokens, rising and short of all, after which to keep one.
    std::span<const float> append(std::span<const Token> tokens, const Control& control = {}, PictureRows rows = {},
                                  std::span<const size_t> checkpoints = {});
    // The same, with the logits of every one of them, in order.
    void appendAndScore(std::span<const Token> tokens, const LogitsSink& sink, const Control& control = {});

    // What is held, on disk. Only sequences with the same fingerprint can use one another's files.
    uint64_t fingerprint() const;
    uint64_t savedBytes() const;
    // Writes what the file lacks, within `mostBytes`. Throws Fault::Io.
    void save(const std::filesystem::path& path, uint64_t mostBytes);
    // Takes as much as is sound in place of what is held. A file with nothing sound changes nothing.
    void restore(const std::filesystem::path& path, const std::stop_token& stop = {});

private:
    enum class Logits { Last, All };

    void check(std::span<const Token> tokens, PictureRows rows) const;
    void advance(std::span<const Token> tokens, PictureRows rows, std::span<const size_t> checkpoints, Logits logits,
                 const LogitsSink& sink, const Control& control);
    size_t spanLength(std::span<const Token> tokens, PictureRows rows) const;
    void place(std::span<const Token> tokens, PictureRows rows);

    std::shared_ptr<const Model> model_;
    std::unique_ptr<SequenceState> state_;
    std::unique_ptr<Checkpoints> checkpoints_;
    std::unique_ptr<StateFile> file_;
    std::vector<Token> tokens_;
    std::vector<TokenPlace> places_;
    bool picturesAreSpans_;
};

}  // namespace dray
