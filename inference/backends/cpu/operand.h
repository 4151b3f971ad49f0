#pragma once

#include "inference/backends/cpu/tiled_matrix.h"
#include "inference/backends/cpu/workers.h"

namespace dray::cpu {

// Rows of activations, in the forms that the matrices which multiply them need. As groups, up to kMaxProductTokens.
struct Operand {
    int tokens;
    Rows floats;              // no data unless a matrix needs them
    ActivationGroup* groups;  // likewise

    // Fills some of a token's columns, a whole number of groups from the start of one.
    void write(const Kernels& kernels, int token, int firstColumn, std::span<const float> values) const;
};

// Room for operands, side by side.
class OperandSpace {
public:
    struct Forms {
        bool floats = false;
        bool groups = false;

        Forms& add(const TiledMatrix& matrix);
    };

    OperandSpace(Carver& carver, int64_t tokens, int width, Forms forms);

    Operand at(int64_t firstToken, int tokens) const;
    // Floats are used where they lie, so the space needs only groups.
    Operand of(const Kernels& kernels, Rows x, int64_t firstToken, int tokens) const;
    // What `of` gave.
    Operand again(Rows x, int64_t firstToken, int tokens) const;

private:
    Rows floats_;
    ActivationGroup* groups_;
};

// Some of a matrix's rows, from a multiple of kRowUnit on, times x. `out` is as wide as they are many.
void multiply(const TiledMatrix& matrix, int firstRow, const Operand& x, Rows out);

// How many rows make an item of a job that reads `jobBytes`: a multiple of kGroupValues. Every thread gets several
// items. Weights that meet several operands should stay in the L2 cache from one to the next.
int rowsPerItem(int64_t rowBytes, int64_t jobBytes, int threads, bool reused);

}  // namespace dray::cpu
