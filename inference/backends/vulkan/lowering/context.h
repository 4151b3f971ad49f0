#pragma once

#include <array>
#include <map>

#include "inference/backends/vulkan/device_matrix.h"
#include "inference/backends/vulkan/lowering/call.h"
#include "inference/backends/vulkan/lowering/lower.h"

namespace dray::vulkan::lowering {

// Up to here, rows are multiplied one by one.
constexpr int kFewRows = 3;

// The batch's rows that a node works on.
struct Window {
    int first = 0;
    int count = 0;
    int capacity = 0;  // that scratch memory is sized for
    bool few = false;

    bool operator==(const Window&) const = default;
};

// What activations look like to a product; shaders/include/operands.glsl describes them.
enum class Form { Floats, Bytes, Halves };

// Of so many values in a row, counted from its first.
int64_t bytesIn(Form form, int64_t values);

// The same values, in each form that something reads.
struct Forms {
    Rows& operator[](Form form) { return rows[static_cast<size_t>(form)]; }
    const Rows& operator[](Form form) const { return rows[static_cast<size_t>(form)]; }
    Forms part(int first, int count) const {
        return {rows[0].part(first, count), rows[1].part(first, count), rows[2].part(first, count)};
    }

    std::array<Rows, 3> rows;
};

// A segment while it is lowered: which nodes are done, and where their results are. Tensors that stay inside the
// segment lie in the workspace, for as long as they are read, and those that fusion removes lie nowhere.
class Context {
public:
    Context(const DeviceInfo& deviceInfo, const Segment& nodes, const Pass& ownPass);

    const DeviceInfo& device;
    const Segment& segment;
    const Pass& pass;

    Window windowOf(const Node& node) const;
    bool isDone(const Node& node) const { return done_[indexOf(node)]; }
    void finish(const Node& node) { done_[indexOf(node)] = true; }
    // Null if it was made before the segment.
    const Node* makerOf(Value value) const;
    bool isReady(Value value) const { return makerOf(value) == nullptr || isDone(*makerOf(value)); }
    // The node that could be fused with this one: it alone reads the output, whole, and for the same rows.
    const Node* soleReaderOf(const Node& node) const;

    Form formFor(Format format, const Window& window) const;
    Rows scratch(Form form, int width, const Window& window);
    Rows scratchBytes(int64_t capacity, int64_t bytes);
    // Room for a node's output: in the forms that its readers want, as far as the kernel can make them.
    Forms outputOf(const Node& node, std::initializer_list<Form> possible = {});
    // A form that nothing has made yet is empty.
    Rows find(Value value, Form form, const Window& window) const;
    Rows inputOf(const Node& node, int index) const { return find(node.inputs[index], Form::Floats, windowOf(node)); }
    void keep(Value value, Form form, const Window& window, const Rows& rows);
    void releaseUnread();

    MatrixLayout layoutOf(WeightId matrix) const;
    uint64_t pieceOf(WeightId matrix, int64_t piece) const;
    uint64_t tableOf(WeightId matrix) const;
    uint64_t vectorOf(std::optional<WeightId> vector) const;
    uint64_t sent(uint64_t offset) const { return pass.workspace + offset; }
    CacheLayout cacheLayoutOf(CacheId cache) const;
    Rows cacheOf(CacheId cache);

    void add(Dispatch dispatch) { result_.dispatches.push_back(std::move(dispatch)); }
    Lowered result();

private:
    struct Stored {
        int first;  // the batch's row
        Rows rows;
    };

    size_t indexOf(const Node& node) const { return &node - segment.nodes.data(); }
    bool isWhole(Value value) const { return value.width == segment.graph->tensors()[value.tensor].width; }
    std::vector<Form> formsReadBy(const Node& reader, const Value& input) const;

    Workspace workspace_;
    std::vector<bool> done_;
    std::multimap<int, const Node*> readers_;  // by tensor, once for each input
    std::map<std::pair<int, Form>, Stored> stored_;
    Lowered result_;
};

}  // namespace dray::vulkan::lowering
