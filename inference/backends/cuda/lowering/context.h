#pragma once

#include <optional>

#include "inference/backends/cuda/lowering/lower.h"

namespace dray::cuda {

// How a product takes its activations.
enum class Form { Floats, Groups, Halves };

// Where things lie while a segment is lowered. After the inbox, the workspace has the latest product's operand, which
// the next may share, and then each node's scratch memory.
class Context {
public:
    Context(const Segment& nodes, const Pass& ownPass);

    const Segment& segment;
    const Pass& pass;

    int firstRowOf(const Node& node) const { return node.everyRow ? 0 : pass.firstWanted; }
    Rows inputOf(const Node& node, int index = 0) const { return rowsOf(node.inputs[index], firstRowOf(node)); }
    Rows outputOf(const Node& node) const { return rowsOf(node.output, firstRowOf(node)); }
    // Its output, also as Groups if the next product to need an operand takes it so.
    Target targetOf(const Node& node);
    // A product's first input.
    Rows operandOf(const Node& node, Form form);
    Form formFor(WeightId matrix) const;
    Form formFor(const Node& node, const op::Matmul& matmul) const;

    Address batchSlots() const { return pass.workspace + kSlotsOffset; }
    Address inbox() const { return pass.workspace + kInboxOffset; }
    Matrices matricesOf(WeightId id) const;
    Address vectorOf(std::optional<WeightId> id) const;
    Numbers numbersOf(std::optional<WeightId> id) const;
    PagedCache cacheOf(CacheId id) const;

    Address scratchBytes(int64_t bytes);
    Rows scratch(Form form, int count, int width);
    void freeScratch() { scratchEnd_ = scratchStart_; }

    void add(const Launch& launch) { result_.launches.push_back(launch); }
    Lowered result() { return std::move(result_); }

private:
    struct Operand {
        Value value;
        int firstRow;
        Form form;

        bool operator==(const Operand&) const = default;
    };

    Rows rowsOf(Value value, int firstRow) const;
    std::optional<Operand> operandWantedBy(const Node& node) const;
    Rows placeOf(const Operand& operand) const;

    uint64_t operandStart_;
    uint64_t scratchStart_;
    uint64_t scratchEnd_;
    std::optional<Operand> operand_;
    Lowered result_;
};

}  // namespace dray::cuda
