#pragma once

#include <algorithm>
#include <vector>

#include "inference/formats/weight.h"

// Weights made from others. They read nothing until they are read themselves, and then only what is asked for.
namespace dray {

// A view's reader, given read(batch, first row in the batch, bytes) for stretches within one batch.
template <typename Read>
Weight::Assemble byBatch(const Weight& view, int64_t rowsPerBatch, const Read& read) {
    return [rowBytes = view.rowBytes(), rowsPerBatch, read](int64_t row, std::span<std::byte> bytes) {
        while (!bytes.empty()) {
            const int64_t count = std::min(std::ssize(bytes) / rowBytes, rowsPerBatch - row % rowsPerBatch);
            read(row / rowsPerBatch, row % rowsPerBatch, bytes.first(count * rowBytes));
            bytes = bytes.subspan(count * rowBytes);
            row += count;
        }
    };
}

// Cuts the rows into `batches` equal runs, and takes `count` rows from `first` on in each.
Weight rowsOfEachBatch(const Weight& weight, int64_t batches, int64_t first, int64_t count);

// Weights of one shape and format, along a new last axis.
Weight stacked(const std::vector<Weight>& parts);

// Each run of `count` matrices, joined into one whose rows are theirs end to end.
Weight sideBySide(const Weight& weight, int64_t count);

// Row i is the weight's row origin(i), or for a vector, value i its value origin(i).
Weight reordered(const Weight& weight, const std::function<int64_t(int64_t)>& origin);

// In F32, with function(value) for each value.
Weight mapped(const Weight& weight, const std::function<float(float)>& function);

// Every second row or column, from `first` on, which is 0 or 1. Columns come in F32.
Weight everyOtherRow(const Weight& weight, int first);
Weight everyOtherColumn(const Weight& weight, int first);

// A vector with valueAt(index) for each value.
Weight computed(int64_t width, const std::function<float(int64_t)>& valueAt);
// A vector with the same value throughout.
Weight filled(int64_t width, float value);

// Each of the weight's matrices, transposed. Blocks cannot be transposed, so quantised values are rounded
// once more, to Q8_0, or to F32 where rows are no multiple of its blocks.
Weight transposed(const Weight& weight);
// Its shape and format alone, which is quicker.
Weight transposedShape(const Weight& weight);
// The same for large matrices that lie in a file as plain numbers. They keep their format.
Weight transposedInFile(const Weight& weight);

}  // namespace dray
