/* ---- C++: deducing dtypes and shapes, and lambdas as checks. */

#ifdef __cplusplus
#include <type_traits>
#include <utility>

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace tensor_tui {

/* Specialise it for an element type of your own:
 *   template <> struct tensor_tui::dtype_of<my_half> { static constexpr tt_dtype value = TT_FLOAT16; }; */
template <class T, class = void> struct dtype_of {
    static_assert(sizeof(T) == 0, "this element type has no dtype: give one, as in TT_TENSOR(x, TT_FLOAT16, m, n)");
};

namespace detail {
template <tt_dtype dtype> using is = std::integral_constant<tt_dtype, dtype>;
template <class T> constexpr int log_size = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
}  // namespace detail

template <class T> struct dtype_of<T, std::enable_if_t<std::is_integral_v<T> && sizeof(T) <= 8>>
    : detail::is<static_cast<tt_dtype>(static_cast<int>(std::is_signed_v<T> ? TT_INT8 : TT_UINT8) + detail::log_size<T>)> {};
/* std::complex, and whatever is like it. */
template <class T> struct dtype_of<T, std::enable_if_t<std::is_same_v<decltype(std::declval<T>().imag()), float>>> : detail::is<TT_COMPLEX64> {};
template <class T> struct dtype_of<T, std::enable_if_t<std::is_same_v<decltype(std::declval<T>().imag()), double>>> : detail::is<TT_COMPLEX128> {};
template <> struct dtype_of<bool> : detail::is<TT_BOOL> {};
template <> struct dtype_of<float> : detail::is<TT_FLOAT32> {};
template <> struct dtype_of<double> : detail::is<TT_FLOAT64> {};
template <> struct dtype_of<__half> : detail::is<TT_FLOAT16> {};
template <> struct dtype_of<__nv_bfloat16> : detail::is<TT_BFLOAT16> {};
template <> struct dtype_of<__nv_fp8_e4m3> : detail::is<TT_FLOAT8_E4M3FN> {};
template <> struct dtype_of<__nv_fp8_e5m2> : detail::is<TT_FLOAT8_E5M2> {};
#if defined(__FLT16_MAX__) && (defined(__clang__) || defined(__x86_64__) || __GNUC__ >= 13) && !defined(__CUDACC__)
__extension__ typedef _Float16 tt_detail_float16;
template <> struct dtype_of<tt_detail_float16> : detail::is<TT_FLOAT16> {};
#endif

/* Unnamed, because a translation unit that knows CUDA needs its own copy of all this. */
namespace detail {
namespace {

/* Whether an expression compiles for T. */
template <template <class> class Test, class T, class = void> constexpr bool has = false;
template <template <class> class Test, class T> constexpr bool has<Test, T, std::void_t<Test<T>>> = true;
template <class T> using data_member = decltype(std::declval<const T &>().data());
template <class T> using size_member = decltype(std::declval<const T &>().size());
template <class T> using get_member = decltype(std::declval<const T &>().get());
template <class T> using eigen_members = decltype(std::declval<const T &>().data(), std::declval<const T &>().rowStride());
template <class T> using dlpack_members = decltype(std::declval<const T &>().byte_offset);
template <class T> using text_member = decltype(std::declval<const T &>().c_str());

template <class... Numbers> tt_detail_lengths lengths(Numbers... numbers) {
    const int64_t all[] = {static_cast<int64_t>(numbers)..., 0};
    return tt_detail_lengths_of(all, sizeof...(numbers));
}

template <class T> auto first_element(const T &holder) {
    if constexpr (std::is_array_v<T>) return first_element(holder[0]);
    else if constexpr (std::is_pointer_v<T>) return holder;
    else if constexpr (has<data_member, T>) return first_element(holder.data());
    else if constexpr (has<get_member, T>) return first_element(holder.get());
    else return &holder;
}

template <class T> using element = std::remove_cv_t<std::remove_pointer_t<decltype(first_element(std::declval<T>()))>>;

/* -1 where the type does not know. */
template <class T> int64_t bytes_held(const T &holder) {
    if constexpr (std::is_array_v<T>) return sizeof holder;
    else if constexpr (has<eigen_members, T> || !has<size_member, T>) return static_cast<void>(holder), -1;
    else return static_cast<int64_t>(sizeof(element<const T &>)) * static_cast<int64_t>(holder.size());
}

template <class T> tt_tensor within(const T &holder, tt_tensor tensor) {
    using Element = element<const T &>;
    static_assert(!std::is_pointer_v<Element> && !has<size_member, Element>, "its elements are pointers or containers, not numbers");
    tensor = tt_detail_of_floats(std::is_same_v<Element, float> ? 4 : std::is_same_v<Element, double> ? 8 : 0, tensor);
    const int64_t bytes = bytes_held(holder);
    if (tensor.problem || bytes < 0 || tt_detail_count(&tensor.shape) == 0) return tensor;
    double last = 0;
    for (size_t axis = 0; axis < tensor.shape.count; axis++) {
        const double reach = static_cast<double>(tensor.shape.of[axis] - 1) * static_cast<double>(tensor.strides.of[axis]);
        last += reach < 0 ? static_cast<double>(bytes) : reach;
    }
    if ((last + 1) * static_cast<double>(tt_detail_size_of(tensor.dtype)) > static_cast<double>(bytes)) {
        tensor.problem = "its shape reaches outside its container";
    }
    return tensor;
}

template <class T> tt_tensor strided(const char *name, const T &holder, tt_dtype dtype, tt_detail_lengths shape, tt_detail_lengths strides) {
    return within(holder, tt_detail_strided(name, first_element(holder), dtype, shape, strides));
}

template <class T> tt_tensor strided(const char *name, const T &holder, tt_detail_lengths shape, tt_detail_lengths strides) {
    return strided(name, holder, dtype_of<element<const T &>>::value, shape, strides);
}

template <class T, class... Lengths> tt_tensor packed(const char *name, const T &holder, tt_dtype dtype, Lengths... shape) {
    static_assert(!has<eigen_members, T>, "an Eigen matrix has its own shape and order: pass it without TT_TENSOR");
    static_assert(sizeof...(shape) > 0 || std::is_same_v<element<const T &>, T>, "give its lengths, as in TT_TENSOR(x, TT_FLOAT32, m, n)");
    return within(holder, tt_detail_packed(name, first_element(holder), dtype, lengths(shape...)));
}

template <class T, class... Lengths> tt_tensor packed(const char *name, const T &holder, Lengths... shape) {
    return packed(name, holder, dtype_of<element<const T &>>::value, shape...);
}

template <class T, size_t... axes> tt_tensor of_array(const T &array, std::index_sequence<axes...>) {
    return packed(nullptr, array, std::extent_v<T, axes>...);
}

/* A macro's argument as it is. */
template <class T> tt_tensor tensor(const T &value) {
    if constexpr (std::is_same_v<T, tt_tensor>) {
        return value;
    } else if constexpr (has<dlpack_members, T>) {
        return TT_DETAIL_DLPACK(nullptr, &value);
    } else if constexpr (has<dlpack_members, std::remove_pointer_t<T>>) {
        return TT_DETAIL_DLPACK(nullptr, value);
    } else if constexpr (has<eigen_members, T>) {
        return strided(nullptr, value, lengths(value.rows(), value.cols()), lengths(value.rowStride(), value.colStride()));
    } else if constexpr (std::is_array_v<T>) {
        return of_array(value, std::make_index_sequence<std::rank_v<T>>());
    } else if constexpr (has<data_member, T>) {
        return packed(nullptr, value, value.size());
    } else {
        static_assert(!std::is_pointer_v<T> && !has<get_member, T>, "a pointer has no shape: write TT_TENSOR(pointer, m, n)");
        return packed(nullptr, value);
    }
}

template <class T> T load(const char *element) {
    T value;
    memcpy(&value, element, sizeof value);
    return value;
}

[[maybe_unused]] inline float widen_float16(uint32_t bits) {
    const uint32_t sign = (bits & 0x8000) << 16, magnitude = bits & 0x7fff;
    if (magnitude < 0x400) return static_cast<float>(magnitude) / (sign ? -16777216.0f : 16777216.0f);
    const uint32_t wide = sign | ((magnitude << 13) + (magnitude < 0x7c00 ? 0x38000000 : 0x70000000));
    return load<float>(reinterpret_cast<const char *>(&wide));
}

/* The dtype is known only as the program runs, so the function gets a double, or an integer of 64 bits. */
template <class Function> bool apply(const Function &function, const char *element, tt_dtype dtype) {
    const uint32_t wide = tt_detail_size_of(dtype) == 2 ? uint32_t{load<uint16_t>(element)} << 16 : 0;
    const auto call = [&](auto value) { return static_cast<bool>(function(value)); };
    switch (dtype) {
    case TT_INT8: return call(int64_t{load<int8_t>(element)});
    case TT_INT16: return call(int64_t{load<int16_t>(element)});
    case TT_INT32: return call(int64_t{load<int32_t>(element)});
    case TT_INT64: return call(load<int64_t>(element));
    case TT_UINT16: return call(int64_t{load<uint16_t>(element)});
    case TT_UINT32: return call(int64_t{load<uint32_t>(element)});
    case TT_UINT64: return load<int64_t>(element) < 0 ? call(static_cast<double>(load<uint64_t>(element))) : call(load<int64_t>(element));
    case TT_FLOAT16: return call(double{widen_float16(wide >> 16)});
    case TT_BFLOAT16: return call(double{load<float>(reinterpret_cast<const char *>(&wide))});
    case TT_FLOAT32: return call(double{load<float>(element)});
    case TT_FLOAT64: return call(load<double>(element));
    default: return call(int64_t{load<uint8_t>(element)});
    }
}

/* An exception must not pass through a call that is under way, so it counts as a hit. */
template <class Function> int holds(const void *function, const char *element, tt_dtype dtype) {
#ifdef __cpp_exceptions
    try {
        return apply(*static_cast<const Function *>(function), element, dtype);
    } catch (...) {
        return 1;
    }
#else
    return apply(*static_cast<const Function *>(function), element, dtype);
#endif
}

[[maybe_unused]] inline const char *text(const char *given) { return given; }
template <class T, class = text_member<T>> const char *text(const T &given) { return given.c_str(); }

template <class T> tt_detail_test test(const T &check) {
    if constexpr (std::is_convertible_v<const T &, const char *> || has<text_member, T>) return {text(check), nullptr, nullptr};
    else return {nullptr, holds<T>, &check};
}

template <class... Values>
int64_t run(int job, const char *file, int line, const char *tag, tt_detail_test check, int64_t *indices, size_t most,
            const char *arguments, const Values &...values) {
    tt_tensor tensors[] = {tensor(values)...};
    return tt_detail_run(job, file, line, tag, check, indices, most, arguments, tensors, sizeof...(values));
}

}  // namespace
}  // namespace detail
}  // namespace tensor_tui
#endif
