#include "tensor_tui.h"

void dump_from_another_unit(const float *values);

void dump_from_another_unit(const float *values) { TT_DUMP("grid", TT_TENSOR(values, TT_FLOAT32, 2)); }
