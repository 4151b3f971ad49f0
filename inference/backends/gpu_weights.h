#pragma once

#include <functional>
#include <vector>

#include "inference/backends/tiles.h"

// How weights reach a GPU, whichever interface drives it.
namespace dray {

// A two-way matrix is kept only the way that queries go.
Tiles tilesOnGpu(const GraphWeight& matrix);
// Padded, since kernels read four floats at a time.
uint64_t vectorBytesOnGpu(const Weight& vector);

void sendWeight(const GraphWeight& weight, Buffer& target, ThreadPool& pool, const Backend::UploadProgress& progress);

// For a leased segment: each expert's gate matrix, then each one's up and down matrices. Those that the batch does
// not bring are 0.
std::vector<uint64_t> leasedTablesOf(const Segment& segment, const Batch& batch,
                                     const std::function<uint64_t(const Buffer&)>& addressOf);

}  // namespace dray
