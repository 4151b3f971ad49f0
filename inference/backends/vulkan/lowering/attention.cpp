// Attention, grouped and latent.

#include <algorithm>

#include "inference/backends/vulkan/lowering/head_jobs.h"
#include "inference/backends/vulkan/lowering/operations.h"
#include "inference/backends/vulkan/lowering/products.h"
#include "inference/backends/vulkan/lowering/row_operations.h"

namespace dray::vulkan::lowering {
namespace {

constexpr int64_t kEnoughGroups = 512;  // to fill a large card
constexpr int64_t kMostParts = 64;
constexpr int64_t kMostSlotsPerPart = 8192;
constexpr int64_t kMostResults = 1 << 23;  // of results in scratch memory at a time

// As many as 32 KiB of shared memory hold, each with its scores and shares.
int64_t mostQueriesFor(int width) {
    constexpr int64_t kRoom = 29 << 10;
    return static_cast<int64_t>(
        std::bit_floor<uint64_t>(std::clamp<int64_t>(kRoom / (4 * roundUp(width, 8) + 776), 1, 16)));
}

// The dispatches of shaders/attention.comp and merge_parts.comp.
class Attender {
public:
    struct Queries {
        Rows start;
        int split;  // how many of a head's numbers are in `start`
        Rows rest;
        int64_t restHeadStride;
        Rows gains;

        Queries part(int first, int count) const {
            return {start.part(first, count), split, rest.part(first, count), restHeadStride, gains.part(first, count)};
        }
    };

    Attender(Context& context, const Window& window, const op::Attention& attention, int valueWidth)
        : context_(context),
          attention_(attention),
          few_(window.few),
          keys_(context.cacheLayoutOf(attention.keys)),
          values_(context.cacheLayoutOf(attention.values)),
          valueWidth_(valueWidth),
          sharing_(attention.heads / keys_.heads),
          lanes_(std::clamp<int64_t>(std::bit_ceil<uint64_t>(divideUp(valueWidth, 4)), 8, 128)),
          queries_(mostQueriesFor(keys_.width)) {
        if (few_) queries_ = std::min<int64_t>(queries_, std::bit_ceil<uint64_t>(sharing_));
        const int width = attention.heads * valueWidth;
        blockRows_ = static_cast<int>(
            std::min<int64_t>(std::max<int64_t>(kMostResults / width, kShortestPatch), window.capacity));
        const int partRows = few_ ? window.capacity * partsFor(1, 0) : std::max<int>(blockRows_, kMostParts);
        parts_ = context.scratch(Form::Floats, width, {0, partRows, partRows});
        const int64_t totalsBytes = int64_t{4} * partRows * attention.heads;
        logTotals_ = context.scratchBytes(totalsBytes, totalsBytes);
    }

    // How many tokens' results are worth holding at a time.
    int blockRows() const { return blockRows_; }

    // For many rows, the target must be floats. `firstRow` is the batch's.
    void attend(const Queries& queries, int firstRow, const Forms& target) const {
        const int rows = queries.start.count;
        const int parts = partsFor(rows, slotsSeenUpTo(firstRow + rows));
        const int step = parts == 1 ? rows : parts_.count / parts;
        for (int first = 0; first < rows; first += step) {
            const int count = std::min(step, rows - first);
            const Forms result = target.part(first, count);
            score(queries.part(first, count), firstRow + first, parts, parts == 1 ? result[Form::Floats] : parts_);
            if (parts > 1) merge(firstRow + first, count, parts, result);
        }
    }

private:
    int64_t groupsFor(int64_t tokens) const {
        return divideUp(tokens * sharing_, queries_) * keys_.heads * divideUp(valueWidth_, 4 * lanes_);
    }

    int64_t slotsSeenUpTo(int endRow) const {
        const Pass& pass = context_.pass;
        const Scoring& scoring = attention_.scoring;
        return std::max(pass.firstSlot + endRow, scoring.seesAhead ? pass.visibleSlots : 0) -
               scoring.firstSlotSeenFrom(pass.firstSlot);
    }

    // The slots are shared out to fill the device, and to keep each workgroup short.
    int partsFor(int tokens, int64_t slots) const {
        if (few_) return static_cast<int>(std::clamp<int64_t>(2 * kEnoughGroups / groupsFor(1), 8, kMostParts));
        const int64_t toFill = std::min(kEnoughGroups / groupsFor(tokens), slots / (4 * CacheLayout::kPageSlots));
        return static_cast<int>(
            std::clamp<int64_t>(std::max(toFill, divideUp(slots, kMostSlotsPerPart)), 1, kMostParts));
    }

    void score(const Queries& queries, int firstRow, int parts, const Rows& target) const {
        constexpr double kSlowness = 4;
        const int tokens = queries.start.count;
        const Scoring& scoring = attention_.scoring;
        const double macs = static_cast<double>(slotsSeenUpTo(firstRow + tokens)) * tokens * attention_.heads *
                            (keys_.width + valueWidth_);
        context_.add(Call("attention")
                         .constants(queries_, attention_.heads, keys_.heads, keys_.width, keys_.rowBytes,
                                    keys_.format != Format::F16, valueWidth_, values_.rowBytes,
                                    values_.format != Format::F16, lanes_, queries.split, queries.restHeadStride,
                                    scoring.seesAhead)
                         .readsStrided(queries.start)
                         .readsStrided(queries.rest)
                         .readsStrided(queries.gains)
                         .reads(context_.cacheOf(attention_.keys))
                         .reads(context_.cacheOf(attention_.values))
                         .given(context_.sent(kSlotOffset), context_.vectorOf(attention_.sinks))
                         .numbers(keys_.ringPages, values_.ringPages)
                         .numbers(firstRow, tokens, scoring.window, parts, scoring.scale, scoring.cap)
                         .writesStrided(target)
                         .writes(parts > 1 ? logTotals_ : Rows{})
                         .launch(groupsFor(tokens) * parts, kSlowness * macs));
    }

    void merge(int firstRow, int tokens, int parts, const Forms& target) const {
        context_.add(Call("merge_parts")
                         .readsStrided(parts_)
                         .reads(logTotals_)
                         .given(context_.sent(kSlotOffset))
                         .numbers(firstRow, tokens, attention_.scoring.window, attention_.scoring.seesAhead, parts,
                                  attention_.heads, valueWidth_)
                         .writesStrided(target[Form::Floats])
                         .writesStrided(target[Form::Bytes])
                         .launch(tokens * divideUp(int64_t{attention_.heads} * valueWidth_, 64),
                                 costOfBytes(parts_.stride * tokens * parts)));
    }

    Context& context_;
    op::Attention attention_;
    bool few_;
    CacheLayout keys_;
    CacheLayout values_;
    int valueWidth_;
    int sharing_;
    int64_t lanes_;
    int64_t queries_;  // to a workgroup
    int blockRows_ = 0;
    Rows parts_;
    Rows logTotals_;
};

Rows gainsOf(const Context& context, const Node& node) {
    return node.inputs.size() > 1 ? context.find(node.inputs[1], Form::Floats, context.windowOf(node)) : Rows{};
}

// Each head's matrix times the start of that head's part of x, which may be there in the right form already.
void multiplyHeads(Context& context, const Window& window, WeightId matrices, Forms x, int headStride,
                   const Forms& target) {
    const MatrixLayout layout = context.layoutOf(matrices);
    const int heads = static_cast<int>(layout.count());
    const Form form = context.formFor(layout.format(), window);
    if (headStride % 32 != 0) {
        const int padded = static_cast<int>(roundUp(layout.columns(), 32));
        const Rows rows = context.scratch(Form::Floats, heads * padded, window);
        HeadJobs jobs(context);
        jobs.pad(x[Form::Floats], heads, std::exchange(headStride, padded), layout.columns(), padded, rows);
        jobs.flush();
        x = {rows};
    }
    if (!x[form]) {
        Forms converted;
        x[form] = converted[form] = context.scratch(form, heads * headStride, window);
        prepare(context, {x[Form::Floats], heads * headStride}, converted);
    }
    const Product product{.matrix = {layout, layout.rows(), context.tableOf(matrices)},
                          .x = x[form],
                          .target = target,
                          .xHeadStride = bytesIn(form, headStride)};
    multiply(context, window, std::span(&product, 1));
}

}  // namespace

void lowerNode(Context& context, const Node& node, const op::Attention& attention) {
    const Window window = context.windowOf(node);
    const Attender attender(context, window, attention, node.output.width / attention.heads);
    attender.attend({.start = context.find(node.inputs[0], Form::Floats, window),
                     .split = node.inputs[0].width / attention.heads,
                     .gains = gainsOf(context, node)},
                    window.first, window.few ? context.outputOf(node, {Form::Bytes}) : context.outputOf(node));
}

// Queries are taken into the latent space and results out of it, so the cache is read as it is.
void lowerNode(Context& context, const Node& node, const op::LatentAttention& attention) {
    const Window window = context.windowOf(node);
    const MatrixLayout toValues = context.layoutOf(attention.values);
    const int rank = toValues.columns();
    const int plain = context.layoutOf(attention.keys).columns();
    const int keyWidth = node.inputs[0].width / attention.heads;
    const Rows queries = operandOf(context, node.inputs[0], Form::Floats, window);
    const Rows gains = gainsOf(context, node);
    const bool makesBytes = window.few && toValues.rows() % 32 == 0;
    const Forms target = makesBytes ? context.outputOf(node, {Form::Bytes}) : context.outputOf(node);
    const Attender attender(context, window, {attention.cache, attention.cache, attention.heads, attention.scoring},
                            rank);
    const Form mixedForm = window.few ? context.formFor(toValues.format(), window) : Form::Floats;

    for (int first = 0; first < window.count; first += attender.blockRows()) {
        const Window block{window.first + first, std::min(attender.blockRows(), window.count - first),
                           attender.blockRows(), window.few};
        const Rows own = queries.part(first, block.count);
        const Rows absorbed = context.scratch(Form::Floats, attention.heads * rank, block);
        multiplyHeads(context, block, attention.keys, {own}, keyWidth, {absorbed});
        Forms mixed;
        mixed[mixedForm] = context.scratch(mixedForm, attention.heads * rank, block);
        attender.attend({absorbed, rank, own.floatsFrom(plain, node.inputs[0].width - plain),
                         bytesIn(Form::Floats, keyWidth), gains.part(first, block.count)},
                        block.first, mixed);
        multiplyHeads(context, block, attention.values, mixed, rank, target.part(first, block.count));
    }
}

}  // namespace dray::vulkan::lowering
