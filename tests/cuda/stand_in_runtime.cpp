// As much of CUDA's runtime as header.cu and the header call. Device addresses cannot be read by the
// host, and work on a stream is done only when the device is waited for.
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

static constexpr uintptr_t ON_DEVICE = uintptr_t{1} << 62;
static std::vector<std::function<void()>> queued;
static cudaError_t last_error;
static bool is_capturing, is_capture_ruined;

static void *backing(const void *device) { return reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(device) ^ ON_DEVICE); }

cudaError_t cudaMalloc(void **device, size_t bytes) { return *device = backing(std::memset(std::malloc(bytes), 0xff, bytes)), cudaSuccess; }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) { return *stream = nullptr, cudaSuccess; }
cudaError_t cudaGetDevice(int *device) { return *device = 0, cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : last_error = cudaErrorInvalidDevice; }
cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaMemsetAsync(void *device, int byte, size_t bytes, cudaStream_t) {
    queued.push_back([=] { std::memset(backing(device), byte, bytes); });
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    is_capture_ruined |= is_capturing;
    for (const auto &work : std::exchange(queued, {})) work();
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *host, const void *device, size_t bytes, cudaMemcpyKind) {
    is_capture_ruined |= is_capturing;
    return std::memcpy(host, backing(device), bytes), cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
    *attributes = {};
    attributes->type = reinterpret_cast<uintptr_t>(pointer) & ON_DEVICE ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) { return is_capturing = true, cudaSuccess; }

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) {
    return *status = is_capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone, cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t *) {
    is_capturing = false;
    return is_capture_ruined ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}
