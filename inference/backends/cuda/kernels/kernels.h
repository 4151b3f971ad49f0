#pragma once

#include <cuda_runtime.h>

#include "inference/backends/cuda/launches.h"

namespace dray::cuda {

cudaError_t launch(const Map& arguments, cudaStream_t stream);
cudaError_t launch(const Normalise& arguments, cudaStream_t stream);
cudaError_t launch(const Halve& arguments, cudaStream_t stream);
cudaError_t launch(const Gather& arguments, cudaStream_t stream);
cudaError_t launch(const Expand& arguments, cudaStream_t stream);
cudaError_t launch(const Multiply& arguments, cudaStream_t stream);
cudaError_t launch(const Route& arguments, cudaStream_t stream);
cudaError_t launch(const Sort& arguments, cudaStream_t stream);
cudaError_t launch(const Mix& arguments, cudaStream_t stream);
cudaError_t launch(const Store& arguments, cudaStream_t stream);
cudaError_t launch(const Attend& arguments, cudaStream_t stream);
cudaError_t launch(const Convolve& arguments, cudaStream_t stream);
cudaError_t launch(const DeltaRule& arguments, cudaStream_t stream);

}  // namespace dray::cuda
