/* ---- The macros. Where a call is off, or compiled away, its arguments are not evaluated. */

#ifdef __cplusplus
#define TT_SHAPE(...) ::tensor_tui::detail::lengths(__VA_ARGS__)
#define TT_TENSOR(data, ...) ::tensor_tui::detail::packed(#data, data, __VA_ARGS__)
#define TT_STRIDED(data, ...) ::tensor_tui::detail::strided(#data, data, __VA_ARGS__)
#define TT_NAMED(name, ...) tt_detail_named(::tensor_tui::detail::text(name), ::tensor_tui::detail::tensor(__VA_ARGS__))
#define TT_COPIED_BY(function, context, ...) tt_detail_copied_by(function, context, ::tensor_tui::detail::tensor(__VA_ARGS__))
#define TT_DETAIL_RUN(job, tag, check, indices, most, arguments, ...)                              \
    ::tensor_tui::detail::run(job, __FILE__, __LINE__, ::tensor_tui::detail::text(tag),            \
                              ::tensor_tui::detail::test(check), indices, most, arguments, __VA_ARGS__)
#else
static inline tt_detail_test tt_detail_test_of(const char *text) {
    const tt_detail_test test = {text, NULL, NULL};
    return test;
}

#define TT_DETAIL_LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define TT_SHAPE(...) tt_detail_lengths_of(TT_DETAIL_LIST(int64_t, __VA_ARGS__))
#define TT_DETAIL_POINTS_TO(type, data)                                                            \
    (__builtin_types_compatible_p(__typeof__(((void)0, (data))), type *) ||                        \
     __builtin_types_compatible_p(__typeof__(((void)0, (data))), const type *))
#define TT_DETAIL_TYPED(data, tensor)                                                              \
    tt_detail_of_floats(TT_DETAIL_POINTS_TO(float, data) ? 4u : TT_DETAIL_POINTS_TO(double, data) ? 8u : 0u, tensor)
#define TT_TENSOR(data, dtype, ...) TT_DETAIL_TYPED(data, tt_detail_packed(#data, data, dtype, TT_SHAPE(__VA_ARGS__)))
#define TT_STRIDED(data, dtype, shape, strides) TT_DETAIL_TYPED(data, tt_detail_strided(#data, data, dtype, shape, strides))
#define TT_NAMED(name, tensor) tt_detail_named(name, tensor)
#define TT_COPIED_BY(function, context, tensor) tt_detail_copied_by(function, context, tensor)
#define TT_DETAIL_RUN(job, tag, check, indices, most, arguments, ...)                              \
    tt_detail_run(job, __FILE__, __LINE__, tag, tt_detail_test_of(check), indices, most, arguments, \
                  TT_DETAIL_LIST(tt_tensor, __VA_ARGS__))
#endif

#define TT_STRIDES(...) TT_SHAPE(__VA_ARGS__)
#define TT_DLPACK(dl) TT_DETAIL_DLPACK(#dl, dl)

/* A statement expression, so that the result may be left unused without a warning. */
#define TT_DETAIL_GIVE(job, ...)                                                                   \
    __extension__({ int64_t tt_detail_result = TT_DETAIL_IS_COMPILED ? TT_DETAIL_RUN(job, __VA_ARGS__) : -1; tt_detail_result; })
#define TT_DETAIL_STOP(job, ...) ((void)(TT_DETAIL_IS_COMPILED && tt_detail_is_on(job) && TT_DETAIL_RUN(job, __VA_ARGS__)))

#define TT_BREAK(tag, ...) TT_DETAIL_STOP(TT_DETAIL_BREAK, tag, "", NULL, 0, #__VA_ARGS__, __VA_ARGS__)
#define TT_BREAK_IF(check, tag, ...) TT_DETAIL_STOP(TT_DETAIL_BREAK_IF, tag, check, NULL, 0, #__VA_ARGS__, __VA_ARGS__)
#define TT_DUMP(tag, ...) TT_DETAIL_GIVE(TT_DETAIL_DUMP, tag, "", NULL, 0, #__VA_ARGS__, __VA_ARGS__)
#define TT_PRINT(...) TT_DETAIL_GIVE(TT_DETAIL_PRINT, "", "", NULL, 0, #__VA_ARGS__, __VA_ARGS__)
#define TT_CHECK(check, ...) TT_DETAIL_GIVE(TT_DETAIL_CHECK, "", check, NULL, 0, #__VA_ARGS__, __VA_ARGS__)
#define TT_FIND(check, indices, most, ...) TT_DETAIL_GIVE(TT_DETAIL_FIND, "", check, indices, most, #__VA_ARGS__, __VA_ARGS__)
#define TT_COMPARE(...) TT_DETAIL_GIVE(TT_DETAIL_COMPARE, "", "", NULL, 0, #__VA_ARGS__, __VA_ARGS__)

#endif
