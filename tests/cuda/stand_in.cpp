// A libcuda for tests. Device memory is host memory, and scan.cu runs on the CPU with one fibre for
// each CUDA thread. It proves logic and argument layout: not the PTX, warps, ordering or speed.

#include <dlfcn.h>
#include <ucontext.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

static struct { unsigned x; } threadIdx, blockIdx, gridDim;
static ucontext_t scheduler, fibres[256];

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)
#define __shared__ static
#define __syncthreads() swapcontext(&fibres[threadIdx.x], &scheduler)
#define __uint_as_float std::bit_cast<float>
#define __longlong_as_double std::bit_cast<double>
#include "../../crates/cuda/src/scan.cu"

enum { OK = 0, INVALID_VALUE = 1, NO_DEVICE = 101, NO_CONTEXT = 201, BAD_PTX = 222, NOT_FOUND = 500, CAPTURING = 900 };

static std::recursive_mutex mutex;
static std::map<u64, size_t> allocations;
// Asynchronous work is put off until something waits for it, as a slow GPU might.
static std::map<void*, std::vector<std::function<void()>>> queued;
static std::set<void*> capturing;
static thread_local std::vector<void*> contexts;
static std::map<u64, u64> allocation_ids;
static u64 bytes_to_host, launches, ruined_captures, modules_loaded, last_allocation_id;
static bool refuses_modules;
static char device_context;

#define API extern "C" int
#define LOCKED std::lock_guard lock(mutex); if (contexts.empty() || !contexts.back()) return NO_CONTEXT
#define NOT_CAPTURING if (!capturing.empty()) return ruined_captures++, CAPTURING

static bool is_allocated(u64 address, size_t len) {
    auto after = allocations.upper_bound(address);
    return after != allocations.begin() && address + len <= std::prev(after)->first + std::prev(after)->second;
}

static void finish(void* stream) {
    for (auto& work : std::exchange(queued[stream], {})) work();
}

extern "C" u64 standInBytesToHost() { return bytes_to_host; }
extern "C" u64 standInLaunches() { return launches; }
extern "C" u64 standInRuinedCaptures() { return ruined_captures; }
extern "C" u64 standInModulesLoaded() { return modules_loaded; }
// As if the context had been destroyed and made again under the same handle.
extern "C" u64 standInForgetAllocations() { return allocation_ids.clear(), 0; }
extern "C" u64 standInToggleModules() { return refuses_modules = !refuses_modules; }

API cuInit(unsigned) { return OK; }
API cuGetErrorString(int, const char** text) { return *text = "an error of the stand-in", OK; }
API cuDeviceGet(int* device, int ordinal) { return *device = 0, ordinal == 0 ? OK : NO_DEVICE; }
API cuDeviceGetAttribute(int* value, int, int) { return *value = 0, OK; }
API cuDevicePrimaryCtxRetain(void** context, int) { return *context = &device_context, OK; }
API cuDevicePrimaryCtxRelease_v2(int) { return OK; }
API cuCtxGetCurrent(void** context) { return *context = contexts.empty() ? nullptr : contexts.back(), OK; }
API cuCtxPushCurrent_v2(void* context) { return contexts.push_back(context), OK; }
API cuCtxPopCurrent_v2(void** context) { return cuCtxGetCurrent(context), contexts.pop_back(), OK; }
API cuCtxSetCurrent(void* context) {
    if (!contexts.empty()) contexts.pop_back();
    return context ? cuCtxPushCurrent_v2(context) : OK;
}
API cuCtxSynchronize() {
    LOCKED; NOT_CAPTURING;
    for (auto& [stream, _] : queued) finish(stream);
    return OK;
}

API cuStreamCreate(void** stream, unsigned) { return *stream = new char, OK; }
API cuStreamDestroy_v2(void*) { return OK; }
API cuStreamSynchronize(void* stream) { LOCKED; return finish(stream), OK; }
API cuStreamWaitEvent(void*, void*, unsigned) { return OK; }
API cuStreamBeginCapture_v2(void* stream, int) { LOCKED; return capturing.insert(stream), OK; }
API cuStreamEndCapture(void* stream, void** graph) { LOCKED; return capturing.erase(stream), *graph = nullptr, OK; }
API cuStreamIsCapturing(void* stream, int* status) { LOCKED; return *status = capturing.contains(stream), OK; }
API cuEventCreate(void** event, unsigned) { return *event = &device_context, OK; }
API cuEventRecord(void*, void*) { return OK; }
API cuEventDestroy_v2(void*) { return OK; }

API cuMemAlloc_v2(u64* address, size_t len) {
    LOCKED; NOT_CAPTURING;
    *address = u64(std::memset(std::aligned_alloc(256, len / 256 * 256 + 256), 0xa5, len));
    allocation_ids[*address] = ++last_allocation_id;
    return allocations[*address] = len, OK;
}
API cuPointerGetAttribute(u64* id, int attribute, u64 address) {
    LOCKED;
    const int BUFFER_ID = 7;
    if (attribute != BUFFER_ID || !allocation_ids.contains(address)) return INVALID_VALUE;
    return *id = allocation_ids[address], OK;
}
API cuMemFree_v2(u64 address) { LOCKED; return allocations.erase(address), allocation_ids.erase(address), std::free((void*)address), OK; }
API cuMemcpyHtoDAsync_v2(u64 to, const char* from, size_t len, void* stream) {
    LOCKED;
    return queued[stream].push_back([to, bytes = std::string(from, len)] { bytes.copy((char*)to, bytes.size()); }), OK;
}
API cuMemcpyDtoH_v2(void* to, u64 from, size_t len) {
    LOCKED; NOT_CAPTURING;
    if (!is_allocated(from, len)) return INVALID_VALUE;
    return finish(nullptr), std::memcpy(to, (void*)from, len), bytes_to_host += len, OK;
}

struct Lines {
    struct Side { size_t x, y; int kind; char* host; u64 device; void* array; size_t pitch; } from, to;
    size_t width, height;
};

API cuMemcpy2DUnaligned_v2(const Lines* lines) {
    const auto& [from, to, width, height] = *lines;
    int result = from.kind == 2 && to.kind == 1 && from.pitch >= width && to.pitch >= width ? OK : INVALID_VALUE;
    for (size_t y = 0; y < height && result == OK; y++) result = cuMemcpyDtoH_v2(to.host + y * to.pitch, from.device + y * from.pitch, width);
    return result;
}

API cuModuleLoadData(const char** module, const char* ptx) { LOCKED; return modules_loaded++, *module = ptx, refuses_modules ? BAD_PTX : OK; }

// A kernel must be in the PTX as well as in the source.
API cuModuleGetFunction(void** function, const char* ptx, const char* name) {
    Dl_info self;
    dladdr(&device_context, &self);
    *function = dlsym(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
    return *function && std::strstr(ptx, (".entry " + std::string(name) + "(").c_str()) ? OK : NOT_FOUND;
}

static std::function<void()> kernel;
static unsigned finished;

template <class Argument> static std::function<void()> bound(void* function, void** arguments) {
    return [=] {
        auto typed = reinterpret_cast<void (*)(const void*, u64, Argument, void*)>(function);
        typed(*(void**)arguments[0], *(u64*)arguments[1], *(Argument*)arguments[2], *(void**)arguments[3]);
    };
}

API cuLaunchKernel(void* function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned, unsigned, void* stream, void** arguments, void**) {
    static char stacks[THREADS][32 << 10];
    LOCKED; NOT_CAPTURING;
    if (threads != THREADS || blocks == 0) return INVALID_VALUE;
    Dl_info symbol;
    dladdr(function, &symbol);
    kernel = std::string(symbol.dli_sname).starts_with("count") ? bound<Test>(function, arguments) : bound<Ranks>(function, arguments);
    finish(stream);
    launches++;
    for (gridDim.x = blocks, blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (unsigned thread = 0; thread < THREADS; thread++) {
            getcontext(&fibres[thread]);
            fibres[thread].uc_stack = {stacks[thread], 0, sizeof stacks[thread]};
            fibres[thread].uc_link = &scheduler;
            makecontext(&fibres[thread], [] { kernel(), finished++; }, 0);
        }
        // Each round runs every thread to its next barrier, so all must end in the same one.
        for (finished = 0; finished == 0;) {
            for (threadIdx.x = 0; threadIdx.x < THREADS; threadIdx.x++) swapcontext(&scheduler, &fibres[threadIdx.x]);
        }
        if (finished != THREADS) std::abort();
    }
    return OK;
}

// candle makes a handle of cuBLAS and one of cuRAND with each device. This library passes for those too.
API cublasCreate_v2(void** handle) { return *handle = &device_context, OK; }
API cublasSetStream_v2(void*, void*) { return OK; }
API cublasDestroy_v2(void*) { return OK; }
API curandCreateGenerator(void** generator, int) { return *generator = &device_context, OK; }
API curandSetPseudoRandomGeneratorSeed(void*, u64) { return OK; }
API curandSetStream(void*, void*) { return OK; }
API curandDestroyGenerator(void*) { return OK; }

// candle links these, and the test must not reach them.
API cuCtxDestroy_v2() { std::abort(); }
API cuMemAllocAsync() { std::abort(); }
API cuMemFreeAsync() { std::abort(); }
API cuMemcpyDtoDAsync_v2() { std::abort(); }
API cuMemcpyDtoHAsync_v2() { std::abort(); }
API cuMemcpyPeerAsync() { std::abort(); }
API cuModuleLoad() { std::abort(); }
API cuModuleUnload() { std::abort(); }
