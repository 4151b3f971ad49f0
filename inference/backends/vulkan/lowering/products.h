#pragma once

#include <span>

#include "inference/backends/vulkan/lowering/context.h"

// The dispatches that multiply, and the shapes of their workgroups.
namespace dray::vulkan::lowering {

// A matrix as a dispatch takes it: some rows of one, or the table of a weight's several.
struct Matrix {
    MatrixLayout layout;
    int rows = 0;
    uint64_t address = 0;
    uint64_t scales = 0;
    uint64_t bias = 0;  // a row for each of the table's
};

// What is done to a product on its way out: factor * product + the addends.
struct Tail {
    float factor = 1;
    std::array<Rows, 2> addends;
    std::vector<const Node*> nodes;  // that this stands for
    const Node* last = nullptr;      // of those, or else the product
};

// The scaling and the additions that follow a node, as far as they can be fused with it.
Tail tailOf(const Context& context, const Node& node);

struct Product {
    Matrix matrix;
    Rows x;
    Forms target;  // for few rows it may be bytes, if the matrix has whole groups of rows
    Tail tail;
    int64_t xHeadStride = 0;  // if not 0, each of the table's matrices has its own part of a row of x
};

// For few rows, up to three plain products of one x share a dispatch.
constexpr size_t kMostProducts = 3;
void multiply(Context& context, const Window& window, std::span<const Product> products);

// For few rows: activation(gate x) * up x, with a route for each expert that it names.
void multiplyGated(Context& context, const Product& gate, const Product& up, Activation activation, const Rows& route,
                   const Forms& target);

// For few rows: the weighted sum of the route's experts, each times its own row of x.
void multiplyMixing(Context& context, const Product& down, bool biased, const Rows& route);

// A batch's choices of experts, as shaders/sort_choices.comp lists them.
struct Runs {
    Rows list;
    int count = 0;
    int length = 0;
    int choices = 0;
};

// The most rows of x in a patch, for matrices that meet about so many.
int patchTokensFor(int64_t rows);
constexpr int kShortestPatch = 16;

// For many rows: a row comes out for each choice.
void multiplyRouted(Context& context, const Window& window, const Product& product, const Runs& runs);

}  // namespace dray::vulkan::lowering
