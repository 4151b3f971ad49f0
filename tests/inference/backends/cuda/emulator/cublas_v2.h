#pragma once

// In place of cuBLAS: plain loops, which count by columns as it does.
// NOLINTBEGIN(readability-identifier-naming): the names are cuBLAS's

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <numeric>
#include <vector>

enum cublasStatus_t { CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_INVALID_VALUE };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cudaDataType { CUDA_R_16F, CUDA_R_32F };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };

using cublasHandle_t = cudaStream_t*;

inline const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an emulated refusal"; }

inline cublasStatus_t cublasCreate(cublasHandle_t* handle) {
    *handle = new cudaStream_t();
    return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    *handle = stream;
    return CUBLAS_STATUS_SUCCESS;
}

// It also refuses what would keep the real one off the tensor cores.
inline cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t turnA, cublasOperation_t turnB, int m,
                                   int n, int k, const float* alpha, const void* a, cudaDataType typeA, int lda,
                                   const void* b, cudaDataType typeB, int ldb, const float* beta, void* c,
                                   cudaDataType typeC, int ldc, cublasComputeType_t /*type*/,
                                   cublasGemmAlgo_t /*algorithm*/) {
    const auto starts = uintptr_t(a) | uintptr_t(b) | uintptr_t(c);
    if (turnA != CUBLAS_OP_T || turnB != CUBLAS_OP_N || typeA != CUDA_R_16F || typeB != CUDA_R_16F ||
        typeC != CUDA_R_32F || *alpha != 1 || (*beta != 0 && *beta != 1) || lda < k || ldb < k || ldc < m ||
        (k | lda | ldb) % 8 != 0 || ldc % 4 != 0 || starts % 16 != 0) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    emulator::enqueue(*handle, [=, adds = *beta != 0] {
        const auto floatsOf = [&](const void* halves, int count, int stride) {
            std::vector<float> values(count * k);
            for (int i = 0; i < count * k; ++i)
                values[i] = __half2float(static_cast<const __half*>(halves)[i / k * stride + i % k]);
            return values;
        };
        const std::vector<float> left = floatsOf(a, m, lda);
        const std::vector<float> right = floatsOf(b, n, ldb);
        for (int column = 0; column < n; ++column) {
            for (int row = 0; row < m; ++row) {
                const float* first = &left[row * k];
                float& sum = static_cast<float*>(c)[column * ldc + row];
                sum = std::inner_product(first, first + k, &right[column * k], adds ? sum : 0.0F);
            }
        }
    });
    return CUBLAS_STATUS_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
