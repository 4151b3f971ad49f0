#include "inference/backends/cpu/matmul.h"

namespace dray::cpu {
namespace {

// How one matrix's product is cut into items. Each has some rows, and a run of blocks of tokens.
struct Cut {
    Cut(const TiledMatrix& matrix, int tokens, int64_t jobBytes, int threads)
        : blocks(tokens, kMaxProductTokens),
          blocksPerItem(blocks.count),
          rows(rowsPerItem(matrix.rowBytes(), jobBytes, threads, blocks.count > 1)) {
        // Floats are too large to be read again for every few rows, so their items are nearer to squares.
        constexpr int kSquareTokens = 192;
        constexpr int64_t kSquareRows = 256;
        if (!matrix.kernel().quantisesActivations && blocks.count > 1) {
            blocks = Pieces(tokens, kSquareTokens);
            blocksPerItem = 1;
            const int64_t share = divideUp(int64_t{matrix.rows()} * blocks.count, 4 * threads);
            rows = static_cast<int>(std::min<int64_t>(kSquareRows, roundUp(share, kGroupValues)));
        }
        rowParts = divideUp(matrix.rows(), rows);
    }

    int64_t items() const { return rowParts * (blocks.count / blocksPerItem); }

    Pieces blocks;
    int blocksPerItem;
    int rows;
    int64_t rowParts;
};

}  // namespace

uint64_t matmulWorkspace(int tokens, int columns) {
    Carver carver;
    const OperandSpace space(carver, tokens, columns, {.groups = true});
    return carver.used();
}

void multiplyAll(const Workers& workers, Rows x, int tokens, std::span<const Target> targets) {
    OperandSpace::Forms forms;
    int64_t bytes = 0;
    for (const Target& target : targets) {
        forms.add(target.matrix);
        bytes += target.matrix.bytes();
    }
    Carver carver(workers.workspace);
    const OperandSpace space(carver, tokens, x.width, {.groups = forms.groups});
    const Pieces blocks(tokens, kMaxProductTokens);
    workers.forEach(forms.groups ? blocks.count : 0, [&](int64_t block, int /*thread*/) {
        space.of(workers.kernels, x.part(blocks.first(block), 0, x.width), blocks.first(block), blocks.sizeOf(block));
    });

    const auto cutOf = [&](const Target& target) { return Cut(target.matrix, tokens, bytes, workers.threads()); };
    int64_t items = 0;
    for (const Target& target : targets) items += cutOf(target).items();

    workers.forEach(items, [&](int64_t item, int /*thread*/) {
        const Target* target = targets.data();
        Cut cut = cutOf(*target);
        for (; item >= cut.items(); cut = cutOf(*++target)) item -= cut.items();
        const int firstRow = static_cast<int>(item % cut.rowParts) * cut.rows;
        const int rows = std::min(cut.rows, target->matrix.rows() - firstRow);
        const int64_t firstBlock = item / cut.rowParts * cut.blocksPerItem;
        for (int64_t block = firstBlock; block < firstBlock + cut.blocksPerItem; ++block) {
            const int first = cut.blocks.first(block);
            const int count = cut.blocks.sizeOf(block);
            const Rows out = target->out.part(first, firstRow, rows);
            multiply(target->matrix, firstRow, space.again(x.part(first, 0, x.width), first, count), out);
            for (int token = 0; token < count; ++token) {
                if (target->scale != 1) workers.kernels.scale(out[token], target->scale, 0, rows, out[token]);
                if (target->bias != nullptr) workers.kernels.add(out[token], target->bias + firstRow, rows, out[token]);
            }
        }
    });
}

}  // namespace dray::cpu
