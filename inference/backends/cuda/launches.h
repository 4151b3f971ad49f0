#pragma once

#include <cstdint>
#include <variant>

#include "inference/graph/operations.h"

#ifdef __CUDACC__
#define DRAY_ANYWHERE __host__ __device__
#else
#define DRAY_ANYWHERE
#endif

// What the program asks of a card. Each launch is plain data, and is its kernel's one argument.
namespace dray::cuda {

using Address = uint64_t;  // on the card; 0 is none

constexpr int kWarp = 32;

// Floats, unless it says otherwise. Each token has `heads` rows, and rows are counted through all of them.
struct Rows {
    Address start = 0;
    int64_t stride = 0;  // between tokens, in bytes
    int width = 0;
    int count = 0;
    int heads = 1;
    int64_t headStride = 0;

    DRAY_ANYWHERE Address at(int row) const { return start + row / heads * stride + row % heads * headStride; }

    Rows tokens(int first, int many) const {
        return {start + first * stride, stride, width, many * heads, heads, headStride};
    }
    Rows columns(int first, int many) const {
        return {start + first * sizeof(float), stride, many, count, heads, headStride};
    }
    Rows splitIn(int parts) const {
        return {start, stride, width / parts, count * parts, parts, width / parts * int64_t{sizeof(float)}};
    }
    Rows repeated(int times) const { return {start, stride, width, count * times, times, 0}; }
};

// Activations as they meet quantised weights.
struct alignas(16) Group {
    int8_t codes[kWarp];
    float scale;
    float sums[2];  // of each half's codes
};

// Either may be absent.
struct Target {
    Rows floats;
    Rows groups;
};

// As wide as a row, or one number.
struct Numbers {
    Address start = 0;
    int count = 1;
};

// One or more matrices, as backends/tiles.h keeps them.
struct Matrices {
    Address start = 0;
    Address table = 0;  // in place of `start`: each one's address, or 0 if it is computed elsewhere
    Address book = 0;
    uint32_t format = 0;  // as the decoders number it
    int rows = 0;
    int columns = 0;
    int count = 1;
    int64_t rowBytes = 0;
    int64_t bytes = 0;  // of each
};

struct PagedCache {
    Address start = 0;
    bool quantised = false;
    int heads = 0;
    int rowBytes = 0;
    int ringPages = 0;
};

// The batch's place in the caches. It lies on the card, so that a recording holds for every token.
struct Slots {
    int first = 0;
    int visible = 0;

    bool operator==(const Slots&) const = default;
};

// Each value by itself.
struct Map {
    enum class Kind { Copy, Add, Scale, Activate, Glu, Adjust, Rope };

    Kind kind = Kind::Copy;
    Rows x;
    Rows other;  // the addend, the gate, the angles, or for Adjust a further factor for each row
    Target target;
    Activation activation = Activation::Silu;
    op::Scale scale{1};
    op::Rope rope{1, Pairing::Half};
    Numbers factor, bias, least, most;
};

struct Normalise {
    Rows x;
    Target target;
    Address weight = 0;
    Address bias = 0;
    float epsilon = 0;
    bool centres = false;
};

// Divides each row by a power of two that suits halves, and stores that as a float after the row's padding.
struct Halve {
    Rows x;
    Rows halves;
    bool keepsRest = false;  // what rounding leaves out, in place of what it gives
};

struct Gather {
    Matrices table;
    Address tokens = 0;
    Rows out;
};

// Decodes a matrix from `firstRow` on, a multiple of four.
struct Expand {
    Matrices matrix;
    int firstRow = 0;
    Rows halves;
};

// For cuBLAS.
struct HalfProduct {
    Rows weights;
    Rows x;
    Rows out;
    bool adds = false;
};

// Choices of one expert, as a stretch of Sort's order.
struct Run {
    static constexpr int kLongest = 8;

    int matrix;
    int first;
    int count;
};

// Each row is multiplied by its head's matrix, or where there are `choices`, by its expert's.
struct Multiply {
    Matrices matrices;
    Address scales = 0;  // one for each matrix
    Address biases = 0;  // a row for each matrix
    Rows x;              // Groups, unless the weights are floats
    Rows out;
    Rows choices;  // one number each
    Address order = 0;
    Address runs = 0;  // without them, each choice runs by itself
    int runCount = 0;
};

struct Route {
    Rows logits;
    Rows merits;  // scratch: each expert's, and then each group's
    Rows out;
    Address bias = 0;
    int used = 0;
    int groups = 1;
    int groupsUsed = 1;
    bool sigmoid = false;
    bool renormalises = false;
    float cap = 0;
    float scale = 1;
};

// Puts choices in their experts' order, and cuts that into runs, of which some are empty.
struct Sort {
    Rows choices;
    int experts = 0;
    Address order = 0;
    Address runs = 0;

    int runCount() const { return choices.count / Run::kLongest + experts; }
};

// Sums each token's results by their weights.
struct Mix {
    Rows route;
    Rows results;  // one for each choice
    Matrices experts;
    Rows out;
    bool adds = false;
};

struct Store {
    Rows x;  // split in heads
    PagedCache cache;
    Address batch = 0;   // its Slots
    int firstToken = 0;  // in the batch
};

// A block of threads takes a team of queries that share their keys, and one part of the slots that they see.
struct Attend {
    static constexpr int kTeam = 8;
    static constexpr int kPartHeader = 2;  // a part's row begins with its largest score and the sum of its shares

    Rows queries;
    Rows gains;  // one for each query, if any
    Rows out;
    int heads = 0;
    PagedCache keys;
    PagedCache values;
    Scoring scoring{};
    Address sinks = 0;
    Address batch = 0;  // its Slots
    int firstToken = 0;
    int parts = 1;
    Rows partials;  // for each query and part, if there are several

    DRAY_ANYWHERE int teamsOfAHead() const { return (queries.count / keys.heads + kTeam - 1) / kTeam; }
};

struct Convolve {
    Rows x;
    Rows out;
    Address history = 0;
    Address taps = 0;
    int tapCount = 0;
    Address batch = 0;  // its Slots
};

struct DeltaRule {
    Rows x, strengths, times, out;
    Address state = 0;
    Address rates = 0;
    Address timeBiases = 0;
    Address batch = 0;  // its Slots
    int keyHeads = 0;
    int keyWidth = 0;
    bool keysTakeTurns = false;
};

using Launch = std::variant<Map, Normalise, Halve, Gather, Expand, HalfProduct, Multiply, Route, Sort, Mix, Store,
                            Attend, Convolve, DeltaRule>;

}  // namespace dray::cuda
