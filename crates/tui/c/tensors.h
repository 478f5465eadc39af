/* tensor_tui.h: print, check, dump and break on the tensors of a C, C++ or CUDA program.
 *
 * `tensor-tui c-header` prints this file. It is for C99 and C++17, with gcc or clang, and there is
 * nothing to link. The installed `tensor-tui` does the work, as a helper process that is started
 * when it is first needed. -DTENSOR_TUI_DISABLE compiles every call away. MIT licence.
 *
 * Describing a tensor. Its memory is borrowed, and it takes the name of its pointer's expression.
 *
 *   TT_TENSOR(c, TT_FLOAT32, m, n)                                  in row-major order
 *   TT_STRIDED(c, TT_FLOAT32, TT_SHAPE(m, n), TT_STRIDES(ldc, 1))   strides count elements
 *   TT_DLPACK(pointer_to_a_DLTensor)
 *   TT_NAMED("name", tensor)
 *   TT_COPIED_BY(function, context, tensor)                         for memory on a device
 *
 * In C++ the dtype may be left out, and a container, a span, an array, an Eigen matrix or a
 * DLTensor is a tensor as it is. Include cuda_runtime.h first, and device pointers work too.
 *
 * Using one. A check is text, such as "nan", "abnormal" or "abs(x) > 1e4", or in C++ a lambda.
 *
 *   TT_BREAK("tag", tensor, ...)             pauses this thread and opens the explorer
 *   TT_BREAK_IF(check, "tag", tensor, ...)   the same, only if a tensor has a hit
 *   TT_DUMP("tag", tensor)                   writes tag_1.npy, then tag_2.npy; gives 0
 *   TT_PRINT(tensor)                         on standard output; gives 0
 *   TT_CHECK(check, tensor)                  says where the hits are; gives their number
 *   TT_FIND(check, indices, most, tensor)    gives their number, and stores the indices of the
 *                                            first `most` in an array of most * rank int64_t
 *   TT_COMPARE(result, reference)            says where and why they diverge; gives 1 if so, or 0
 *
 * Those that give a number give -1 if the work was not done, and say why on standard error.
 * Names that start with tt_detail or TT_DETAIL may change in any release.
 */
#ifndef TENSOR_TUI_H
#define TENSOR_TUI_H

#if !defined(TENSOR_TUI_DISABLE) && !defined(__unix__) && !defined(__APPLE__)
#error "tensor_tui.h needs Unix; elsewhere, define TENSOR_TUI_DISABLE"
#endif

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TT_MAX_RANK 16

/* The helper knows these by their numbers, so new ones go at the end. */
typedef enum tt_dtype {
    TT_BOOL,
    TT_INT8, TT_INT16, TT_INT32, TT_INT64,
    TT_UINT8, TT_UINT16, TT_UINT32, TT_UINT64,
    TT_FLOAT16, TT_BFLOAT16, TT_FLOAT32, TT_FLOAT64,
    TT_COMPLEX64, TT_COMPLEX128,
    TT_FLOAT8_E4M3FN, TT_FLOAT8_E4M3FNUZ, TT_FLOAT8_E5M2, TT_FLOAT8_E5M2FNUZ, TT_FLOAT8_E8M0FNU
} tt_dtype;

/* Copies bytes from a device to the host, and returns 0 if it could. */
typedef int (*tt_copy)(void *host, const void *device, size_t bytes, void *context);

typedef struct tt_detail_lengths {
    size_t count;
    int64_t of[TT_MAX_RANK];
} tt_detail_lengths;

/* Make one with the macros. It may be kept for as long as its memory is. */
typedef struct tt_tensor {
    const char *name;
    /* Why it cannot be read, or null. Nothing below is trusted unless this is null. */
    const char *problem;
    const char *data;
    tt_dtype dtype;
    tt_detail_lengths shape, strides;
    /* Null for memory that this process can read. */
    tt_copy copy;
    void *context;
} tt_tensor;

/* 0 for a number that is no dtype. */
static inline size_t tt_detail_size_of(tt_dtype dtype) {
    static const unsigned char sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, 1, 1, 1, 1, 1};
    return (size_t)dtype < sizeof sizes ? sizes[dtype] : 0;
}

static inline tt_detail_lengths tt_detail_lengths_of(const int64_t *numbers, size_t count) {
    tt_detail_lengths lengths;
    memset(&lengths, 0, sizeof lengths);
    lengths.count = count;
    for (size_t axis = 0; axis < count && axis < TT_MAX_RANK; axis++) lengths.of[axis] = numbers[axis];
    return lengths;
}

/* -1 if a length is negative, or the product is more than any memory holds. */
static inline int64_t tt_detail_count(const tt_detail_lengths *shape) {
    int64_t count = 1;
    for (size_t axis = 0; axis < shape->count && axis < TT_MAX_RANK; axis++) {
        if (shape->of[axis] < 0 || __builtin_mul_overflow(count, shape->of[axis], &count)) return -1;
    }
    return count < INT64_MAX / 16 ? count : -1;
}

static inline tt_tensor tt_detail_strided(const char *name, const void *data, tt_dtype dtype,
                                          tt_detail_lengths shape, tt_detail_lengths strides) {
    tt_tensor tensor = {name, NULL, (const char *)data, dtype, shape, strides, NULL, NULL};
    if (shape.count > TT_MAX_RANK) tensor.problem = "it has more than 16 axes, the limit";
    else if (strides.count != shape.count) tensor.problem = "it needs one stride for each axis";
    else if (tt_detail_count(&shape) < 0) tensor.problem = "a length of its shape is negative or too large";
    else if (!tt_detail_size_of(dtype)) tensor.problem = "its dtype is none of the TT_ constants";
    else if (!data && tt_detail_count(&shape)) tensor.problem = "its pointer is null";
    return tensor;
}

static inline tt_tensor tt_detail_packed(const char *name, const void *data, tt_dtype dtype,
                                         tt_detail_lengths shape) {
    tt_detail_lengths strides = shape;
    uint64_t stride = 1;
    for (size_t axis = shape.count <= TT_MAX_RANK ? shape.count : 0; axis-- > 0;) {
        strides.of[axis] = (int64_t)stride;
        stride *= (uint64_t)shape.of[axis];
    }
    return tt_detail_strided(name, data, dtype, shape, strides);
}

/* `size` is that of the floats that the pointer's type names, or 0. Read as another dtype, a NaN would pass. */
static inline tt_tensor tt_detail_of_floats(size_t size, tt_tensor tensor) {
    const int fits = size == 4 ? tensor.dtype == TT_FLOAT32 || tensor.dtype == TT_COMPLEX64
                               : tensor.dtype == TT_FLOAT64 || tensor.dtype == TT_COMPLEX128;
    if (size && !fits && !tensor.problem) tensor.problem = "its dtype is not that of its pointer; if that is meant, cast it to void *";
    return tensor;
}

static inline tt_tensor tt_detail_named(const char *name, tt_tensor tensor) {
    tensor.name = name;
    return tensor;
}

/* The one problem that a copy function solves. */
static const char tt_detail_on_a_device[] =
    "it is on a device; include cuda_runtime.h before tensor_tui.h, or use TT_COPIED_BY";

static inline tt_tensor tt_detail_copied_by(tt_copy copy, void *context, tt_tensor tensor) {
    if (tensor.problem && !strcmp(tensor.problem, tt_detail_on_a_device)) tensor.problem = NULL;
    tensor.copy = copy;
    tensor.context = context;
    return tensor;
}

/* It takes the fields apart, so that this header need not include dlpack.h. */
static inline tt_tensor tt_detail_dlpack(const char *name, const void *data, uint64_t byte_offset,
                                         int device, int code, int bits, int lanes, int rank,
                                         const int64_t *shape, const int64_t *strides) {
    /* DLPack's code for each of our dtypes, and its numbers for devices. */
    static const unsigned char codes[] = {6, 0, 0, 0, 0, 1, 1, 1, 1, 2, 4, 2, 2, 5, 5, 10, 11, 12, 13, 14};
    enum { CPU = 1, CUDA = 2, CUDA_HOST = 3, ROCM_HOST = 11, CUDA_MANAGED = 13 };
    size_t dtype = 0;
    while (dtype < sizeof codes && (codes[dtype] != code || 8 * (int)tt_detail_size_of((tt_dtype)dtype) != bits)) dtype++;

    const char *first = data ? (const char *)data + byte_offset : NULL;
    tt_detail_lengths lengths = tt_detail_lengths_of(shape, (size_t)rank);
    tt_tensor tensor = strides
        ? tt_detail_strided(name, first, (tt_dtype)dtype, lengths, tt_detail_lengths_of(strides, (size_t)rank))
        : tt_detail_packed(name, first, (tt_dtype)dtype, lengths);
    int is_readable = device == CPU || device == CUDA_HOST || device == ROCM_HOST;
#ifdef CUDART_VERSION
    is_readable |= device == CUDA || device == CUDA_MANAGED;
#endif
    if (dtype == sizeof codes || lanes != 1) tensor.problem = "its DLPack dtype is not supported";
    else if (!tensor.problem && !is_readable) tensor.problem = tt_detail_on_a_device;
    return tensor;
}

#define TT_DETAIL_DLPACK(name, dl)                                                                \
    tt_detail_dlpack(name, (dl)->data, (dl)->byte_offset, (int)(dl)->device.device_type,          \
                     (dl)->dtype.code, (dl)->dtype.bits, (dl)->dtype.lanes, (dl)->ndim,           \
                     (dl)->shape, (dl)->strides)

/* The helper knows these by their numbers too. */
enum {
    TT_DETAIL_BREAK, TT_DETAIL_BREAK_IF, TT_DETAIL_DUMP, TT_DETAIL_PRINT,
    TT_DETAIL_CHECK, TT_DETAIL_FIND, TT_DETAIL_COMPARE, TT_DETAIL_EXIT
};

/* Text, or else a function that says whether one element is a hit. */
typedef struct tt_detail_test {
    const char *text;
    int (*holds)(const void *function, const char *element, tt_dtype dtype);
    const void *function;
} tt_detail_test;

/* One use of a macro. */
typedef struct tt_detail_call {
    int job;
    const char *file;
    int line;
    const char *tag;
    tt_detail_test test;
    /* The text of the arguments, which names the tensors that have no name yet. */
    const char *arguments;
    tt_tensor *tensors;
    size_t count;
    int64_t *indices;
    size_t most_indices;
} tt_detail_call;
