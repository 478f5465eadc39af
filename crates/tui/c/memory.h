/* ---- Reading a tensor's memory. Never the gaps between its elements, which others may be writing. */

#ifndef TENSOR_TUI_DISABLE
#include <stdlib.h>

#define TT_DETAIL_BUFFER_BYTES ((size_t)256 << 10)

/* Some elements of a tensor. All three count elements. */
typedef struct tt_detail_part {
    int64_t first;
    tt_detail_lengths shape, strides;
} tt_detail_part;

/* Gets packed elements, or null for those that could not be copied. Returns 0 to go on. */
typedef int (*tt_detail_take)(void *taker, const char *elements, size_t count);

/* Joins the last axes for as long as they are one run, and takes that run off the part. */
static inline void tt_detail_take_off_run(tt_detail_part *part, int64_t *length, int64_t *step) {
    *length = *step = 1;
    for (; part->shape.count > 0; part->shape.count--) {
        size_t axis = part->shape.count - 1;
        if (*length == 1) *step = part->strides.of[axis];
        else if (part->shape.of[axis] != 1 && part->strides.of[axis] != *length * *step) break;
        *length *= part->shape.of[axis];
    }
}

/* Gives `take` the elements in row-major order, and returns what stopped it, or 0.
 * A gapless run is given where it lies. Anything else goes through `buffer`. */
static inline int tt_detail_walk(const tt_tensor *tensor, tt_detail_part part, char *buffer,
                                 tt_detail_take take, void *taker) {
    const int64_t size = (int64_t)tt_detail_size_of(tensor->dtype);
    int64_t length, step;
    tt_detail_take_off_run(&part, &length, &step);
    const int64_t runs = length ? tt_detail_count(&part.shape) : 0;
    const int is_in_place = step == 1 && !tensor->copy;
    const int64_t at_once = is_in_place ? length : tensor->copy && step != 1 ? 1 : (int64_t)TT_DETAIL_BUFFER_BYTES / size;

    for (int64_t run = 0; run < runs; run++) {
        int64_t first = part.first, rest = run;
        for (size_t axis = part.shape.count; axis-- > 0; rest /= part.shape.of[axis]) {
            first += rest % part.shape.of[axis] * part.strides.of[axis];
        }
        for (int64_t done = 0; done < length; done += at_once) {
            const int64_t count = length - done < at_once ? length - done : at_once;
            const char *elements = tensor->data + (first + done * step) * size;
            if (tensor->copy) {
                elements = tensor->copy(buffer, elements, (size_t)(count * size), tensor->context) ? NULL : buffer;
            } else if (!is_in_place) {
                for (int64_t nth = 0; nth < count; nth++) memcpy(buffer + nth * size, elements + nth * step * size, (size_t)size);
                elements = buffer;
            }
            const int stopped = take(taker, elements, (size_t)count);
            if (stopped) return stopped;
        }
    }
    return 0;
}

/* The whole tensor with its axes in the order of storage, which gives the longest runs. */
static inline tt_detail_part tt_detail_as_stored(const tt_tensor *tensor) {
    tt_detail_part part = {0, tensor->shape, tensor->strides};
    for (size_t sorted = 1; sorted < part.shape.count; sorted++) {
        for (size_t at = sorted; at > 0 && llabs(part.strides.of[at - 1]) < llabs(part.strides.of[at]); at--) {
            const int64_t length = part.shape.of[at], stride = part.strides.of[at];
            part.shape.of[at] = part.shape.of[at - 1];
            part.strides.of[at] = part.strides.of[at - 1];
            part.shape.of[at - 1] = length;
            part.strides.of[at - 1] = stride;
        }
    }
    return part;
}

/* Looks for words whose bits under `mask` are at least `least`. It goes by bits, so that it works
 * under -ffast-math and raises no floating-point exception. */
typedef struct tt_detail_search {
    size_t word_size, words_in_element;
    uint64_t mask, least;
    /* For the types whose only NaN is the pattern of -0. */
    uint64_t flipped;
    const tt_detail_test *test;
    tt_dtype dtype;
} tt_detail_search;

/* The sum carries into the top bit just where the word is large enough. Blocks of a fixed length
 * become vector code at -O2. */
#define TT_DETAIL_SEARCH_WORDS(word_type)                                                          \
    do {                                                                                           \
        const word_type top = (word_type)((word_type)1 << (8 * sizeof(word_type) - 1));            \
        const word_type mask = (word_type)search->mask, rest = (word_type)(top - search->least);   \
        word_type any = 0, word;                                                                   \
        for (; count >= 256 && !(any & top); count -= 256, bytes += 256 * sizeof word) {           \
            for (size_t nth = 0; nth < 256; nth++) {                                               \
                memcpy(&word, bytes + nth * sizeof word, sizeof word);                             \
                any |= (word_type)((word & mask) + rest);                                          \
            }                                                                                      \
        }                                                                                          \
        for (; count > 0 && !(any & top); count--, bytes += sizeof word) {                         \
            memcpy(&word, bytes, sizeof word);                                                     \
            any |= (word_type)((word & mask) + rest);                                              \
        }                                                                                          \
        return (any & top) != 0;                                                                   \
    } while (0)

static inline int tt_detail_search_run(void *taker, const char *bytes, size_t count) {
    const tt_detail_search *search = (const tt_detail_search *)taker;
    if (!bytes) return 1;
    if (search->test->holds) {
        for (size_t nth = 0; nth < count; nth++) {
            const char *element = bytes + nth * tt_detail_size_of(search->dtype);
            if (search->test->holds(search->test->function, element, search->dtype)) return 1;
        }
        return 0;
    }
    count *= search->words_in_element;
    switch (search->word_size) {
    case 2: TT_DETAIL_SEARCH_WORDS(uint16_t);
    case 4: TT_DETAIL_SEARCH_WORDS(uint32_t);
    case 8: TT_DETAIL_SEARCH_WORDS(uint64_t);
    default:
        for (size_t nth = 0; nth < count; nth++) {
            if ((((unsigned char)bytes[nth] ^ search->flipped) & search->mask) >= search->least) return 1;
        }
        return 0;
    }
}

/* Whether it is sure to have no hit. Only a lambda, and the checks for NaN and Inf, are tried here. */
static inline int tt_detail_is_clean(const tt_tensor *tensor, const tt_detail_test *test) {
    const char *text = test->text ? test->text : "";
    const int is_nan = !strcmp(text, "nan");
    const int is_known = is_nan || !strcmp(text, "abnormal") || !strcmp(text, "inf");
    if (tensor->problem || !(test->holds ? tensor->dtype <= TT_FLOAT64 : is_known)) return 0;

    tt_detail_search search = {tt_detail_size_of(tensor->dtype), 1, 0, 0, 0, test, tensor->dtype};
    const uint64_t past_inf = is_nan ? 1 : 0;
    switch (tensor->dtype) {
    case TT_FLOAT16: search.least = 0x7c00 + past_inf; break;
    case TT_BFLOAT16: search.least = 0x7f80 + past_inf; break;
    case TT_FLOAT32: case TT_COMPLEX64: search.word_size = 4; search.least = 0x7f800000 + past_inf; break;
    case TT_FLOAT64: case TT_COMPLEX128: search.word_size = 8; search.least = ((uint64_t)0x7ff << 52) + past_inf; break;
    case TT_FLOAT8_E4M3FN: search.least = 0x7f; break;
    case TT_FLOAT8_E5M2: search.least = 0x7c + past_inf; break;
    case TT_FLOAT8_E4M3FNUZ: case TT_FLOAT8_E5M2FNUZ: search.least = 0xff; search.flipped = 0x7f; break;
    case TT_FLOAT8_E8M0FNU: search.least = 0xff; break;
    default: if (!test->holds) return 1;
    }
    search.words_in_element = tt_detail_size_of(tensor->dtype) / search.word_size;
    search.mask = search.least == 0xff ? 0xff : ((uint64_t)1 << (8 * search.word_size - 1)) - 1;

    const tt_detail_part part = tt_detail_as_stored(tensor);
    tt_detail_part rest = part;
    int64_t length, step;
    tt_detail_take_off_run(&rest, &length, &step);
    /* A copy for each element would take far longer than the helper's copies across the gaps. */
    if (tensor->copy && step != 1 && length > 1) return 0;
    const int needs_buffer = tensor->copy || step != 1;
    char *buffer = needs_buffer ? (char *)malloc(TT_DETAIL_BUFFER_BYTES) : NULL;
    const int is_clean = (buffer || !needs_buffer) && !tt_detail_walk(tensor, part, buffer, tt_detail_search_run, &search);
    free(buffer);
    return is_clean;
}

#ifdef CUDART_VERSION
static inline int tt_detail_copy_from_cuda(void *host, const void *device, size_t bytes, void *context) {
    (void)context;
    return cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost) != cudaSuccess;
}

static inline int tt_detail_is_capturing(cudaStream_t stream) {
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &status) != cudaSuccess || status != cudaStreamCaptureStatusNone;
}

/* Waits for the device that holds the tensor, if one does. The thread's current device, and an
 * error that the program has yet to collect, are left as they were. */
static inline void tt_detail_locate(tt_tensor *tensor) {
    if (tensor->problem || tensor->copy) return;
    const int had_error = cudaPeekAtLastError() != cudaSuccess;
    struct cudaPointerAttributes where;
    const int is_known = cudaPointerGetAttributes(&where, tensor->data) == cudaSuccess;
    if (is_known && where.type != cudaMemoryTypeUnregistered) {
        int current = where.device;
        if (tt_detail_is_capturing(cudaStreamLegacy) || tt_detail_is_capturing(cudaStreamPerThread)) {
            tensor->problem = "a CUDA graph is being captured, and reading it would end that";
        } else if (cudaGetDevice(&current) != cudaSuccess || cudaSetDevice(where.device) != cudaSuccess) {
            tensor->problem = "its CUDA device cannot be used";
        } else {
            if (cudaDeviceSynchronize() != cudaSuccess) tensor->problem = "earlier work on its CUDA device has failed";
            (void)cudaSetDevice(current);
        }
        if (where.type != cudaMemoryTypeHost) tensor->copy = tt_detail_copy_from_cuda;
    }
    /* A failed kernel is the program's to hear of. */
    if (!had_error && (!is_known || cudaPeekAtLastError() == cudaErrorStreamCaptureImplicit)) (void)cudaGetLastError();
}
#else
static inline void tt_detail_locate(tt_tensor *tensor) { (void)tensor; }
#endif
#endif
