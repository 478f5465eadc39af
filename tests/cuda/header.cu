// The header on device pointers. nvcc builds it for a GPU, and a C++ compiler for stand_in_runtime.cpp.
#include <cuda_runtime.h>

#include <cassert>
#include <cstdio>

#include "tensor_tui.h"

constexpr int ROWS = 300, COLUMNS = 500, WRONG = 123 * COLUMNS + 45;

#ifdef __CUDACC__
__global__ void spoil(float *values) { values[WRONG] = nanf(""); }
#endif

int main() {
    float *values;
    cudaStream_t stream;
    assert(cudaMalloc(&values, ROWS * COLUMNS * sizeof(float)) == cudaSuccess);
    assert(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    cudaMemsetAsync(values, 0, ROWS * COLUMNS * sizeof(float), stream);
    assert(TT_CHECK("abnormal", TT_TENSOR(values, ROWS, COLUMNS)) == 0);

    // Nothing waits for this work, so the header must.
#ifdef __CUDACC__
    spoil<<<1, 1, 0, stream>>>(values);
#else
    cudaMemsetAsync(values + WRONG, 0xff, sizeof(float), stream);
#endif
    int64_t index[2];
    assert(TT_FIND("nan", index, 1, TT_TENSOR(values, ROWS, COLUMNS)) == 1 && index[0] == 123 && index[1] == 45);
    assert(TT_FIND("nan", index, 1, TT_STRIDED(values + 45, TT_SHAPE(ROWS), TT_STRIDES(COLUMNS))) == 1 && index[0] == 123);
    assert(TT_FIND([](float x) { return x == 0; }, index, 1, TT_TENSOR(values, ROWS, COLUMNS)) == ROWS * COLUMNS - 1);

    float host[2] = {1, 2};
    assert(cudaSetDevice(1 << 20) != cudaSuccess);
    assert(TT_CHECK("nan", host) == 0 && TT_FIND("nan", index, 1, TT_TENSOR(values, ROWS, COLUMNS)) == 1);
    assert(cudaGetLastError() == cudaErrorInvalidDevice);

    cudaGraph_t graph;
    assert(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal) == cudaSuccess);
    assert(TT_CHECK("nan", TT_TENSOR(values, ROWS, COLUMNS)) == -1);
    assert(cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess);
    std::puts("header: device pointers work");
}
