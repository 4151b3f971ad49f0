#pragma once

#include <array>
#include <string_view>

#include "inference/backends/cuda/cards.h"

namespace dray::cuda {

// The first leaves large products to cuBLAS. The second needs no tensor cores.
constexpr std::array<std::string_view, 2> kVariants{"cublas", "dot"};

// An empty `variant` is the first.
std::unique_ptr<Backend> makeCudaBackend(const CardInfo& card, std::string_view variant, int threads);

}  // namespace dray::cuda
