// A product, fused with what follows it or with the other products of its input.

#include <algorithm>

#include "inference/backends/vulkan/lowering/operations.h"
#include "inference/backends/vulkan/lowering/products.h"
#include "inference/backends/vulkan/lowering/row_operations.h"

namespace dray::vulkan::lowering {
namespace {

const op::Matmul& matmulOf(const Node& node) { return std::get<op::Matmul>(node.operation); }

Form formOf(const Context& context, const Node& node) {
    return context.formFor(context.layoutOf(matmulOf(node).matrix.weight).format(), context.windowOf(node));
}

// Without its target.
Product productOf(Context& context, const Node& node, int64_t piece = 0) {
    const op::Matmul& matmul = matmulOf(node);
    const MatrixLayout layout = context.layoutOf(matmul.matrix.weight);
    const int64_t firstRow = piece * layout.rowsPerPiece();
    const uint64_t bias = context.vectorOf(matmul.bias);
    return {{layout, static_cast<int>(std::min<int64_t>(layout.rowsPerPiece(), layout.rows() - firstRow)),
             context.pieceOf(matmul.matrix.weight, piece), context.vectorOf(matmul.matrix.scale),
             bias == 0 ? 0 : bias + 4 * firstRow},
            operandOf(context, node.inputs[0], formOf(context, node), context.windowOf(node))};
}

// Whether it can share a dispatch with `node`.
bool isAlongside(const Context& context, const Node& other, const Node& node) {
    return std::holds_alternative<op::Matmul>(other.operation) && other.inputs[0] == node.inputs[0] &&
           context.windowOf(other) == context.windowOf(node) && context.windowOf(node).few &&
           context.layoutOf(matmulOf(other).matrix.weight).pieces() == 1;
}

// The gate that reads this product and another of the same input, if there is one.
const Node* gateOf(const Context& context, const Node& node) {
    const Node* glu = context.soleReaderOf(node);
    if (glu == nullptr || !std::holds_alternative<op::Glu>(glu->operation)) return nullptr;
    const bool fusable = std::ranges::all_of(glu->inputs, [&](Value input) {
        const Node* maker = context.makerOf(input);
        return maker != nullptr && (maker == &node || !context.isDone(*maker)) && isAlongside(context, *maker, node) &&
               input.width == glu->output.width && context.soleReaderOf(*maker) == glu;
    });
    return fusable ? glu : nullptr;
}

void lowerGated(Context& context, const Node& glu) {
    const Node& gateNode = *context.makerOf(glu.inputs[0]);
    const Node& upNode = *context.makerOf(glu.inputs[1]);
    const Product gate = productOf(context, gateNode);
    const Product up = productOf(context, upNode);
    multiplyGated(context, gate, up, std::get<op::Glu>(glu.operation).activation, {},
                  context.outputOf(glu, {Form::Bytes}));
    for (const Node* node : {&gateNode, &upNode, &glu}) context.finish(*node);
}

void lowerWithOthers(Context& context, const Node& node) {
    std::vector<Product> products;
    for (const Node& other : context.segment.nodes) {
        const bool joins = !context.isDone(other) && products.size() < kMostProducts &&
                           isAlongside(context, other, node) && formOf(context, other) == formOf(context, node) &&
                           gateOf(context, other) == nullptr && tailOf(context, other).nodes.empty();
        if (&other != &node && !joins) continue;
        products.push_back(productOf(context, other));
        products.back().target = context.outputOf(other);
        context.finish(other);
    }
    multiply(context, context.windowOf(node), products);
}

}  // namespace

void lowerNode(Context& context, const Node& node, const op::Matmul& matmul) {
    if (const Node* glu = gateOf(context, node)) return lowerGated(context, *glu);
    const Tail tail = tailOf(context, node);
    if (tail.nodes.empty() && isAlongside(context, node, node)) return lowerWithOthers(context, node);

    const MatrixLayout layout = context.layoutOf(matmul.matrix.weight);
    const Rows target = context.outputOf(*tail.last)[Form::Floats];
    for (int64_t piece = 0; piece < layout.pieces(); ++piece) {
        Product product = productOf(context, node, piece);
        const auto ownColumns = [&](const Rows& rows) {
            return rows.floatsFrom(piece * layout.rowsPerPiece(), product.matrix.rows);
        };
        product.target[Form::Floats] = ownColumns(target);
        product.tail = {tail.factor, {ownColumns(tail.addends[0]), ownColumns(tail.addends[1])}};
        multiply(context, context.windowOf(node), std::span(&product, 1));
    }
    for (const Node* fused : tail.nodes) context.finish(*fused);
}

}  // namespace dray::vulkan::lowering
