/* Every macro, as C and as C++. Each line that it prints is compared. */
#include <dlpack/dlpack.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tensor_tui.h"

void dump_from_another_unit(const float *values);

/* A "device" whose addresses are those of the host plus this, so that a plain read would crash. */
#define FAR ((uintptr_t)1 << 46)

static int copy_from_far(void *host, const void *device, size_t bytes, void *copies) {
    ++*(int *)copies;
    memcpy(host, (const void *)((uintptr_t)device - FAR), bytes);
    return 0;
}

int main(void) {
    float grid[12] = {0, 1, 2, 3, 4, 5, NAN, 7, 8, 9, 10, INFINITY};
    size_t rows = 3;
    int64_t found[4] = {0}, shape[2] = {2, 2};
    int copies = 0;
    DLTensor packed = {grid, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 4};
    const void *far = (const void *)((uintptr_t)grid + FAR);

    errno = EDOM;
    TT_PRINT(TT_STRIDED(grid + 8, TT_FLOAT32, TT_SHAPE(2, rows), TT_STRIDES(1, -4)));
    printf("errno is kept: %d\n", errno == EDOM);
    TT_PRINT(TT_DLPACK(&packed));
    printf("hits: %d\n", (int)TT_CHECK("abnormal", TT_TENSOR(grid, TT_FLOAT32, rows, 4)));
    printf("none: %d\n", (int)TT_CHECK("nan", TT_STRIDED(grid, TT_FLOAT32, TT_SHAPE(3, 2), TT_STRIDES(4, 1))));
    int64_t count = TT_FIND("x > 6.5", found, 2, TT_COPIED_BY(copy_from_far, &copies, TT_TENSOR(far, TT_FLOAT32, 3, 4)));
    printf("found %d: [%d, %d] [%d, %d], copied: %d\n", (int)count, (int)found[0], (int)found[1], (int)found[2], (int)found[3], copies > 0);
    printf("close: %d\n", (int)TT_COMPARE(TT_TENSOR(grid, TT_FLOAT32, 4), TT_TENSOR(grid, TT_FLOAT32, 4)));
    printf("apart: %d\n", (int)TT_COMPARE(TT_TENSOR(grid, TT_FLOAT32, 4), TT_NAMED("later", TT_TENSOR(grid + 1, TT_FLOAT32, 4))));

    printf("mistakes: %d", (int)TT_CHECK("nam", TT_TENSOR(grid, TT_FLOAT32, 4)));
    printf(" %d", (int)TT_CHECK("nan", TT_TENSOR(grid, TT_FLOAT32, -4)));
    printf(" %d\n", (int)TT_DUMP("null", TT_TENSOR((float *)NULL, TT_FLOAT32, 4)));

    TT_DUMP("grid", TT_TENSOR(grid, TT_FLOAT32, 3, 4));
    dump_from_another_unit(grid);
    for (int step = 0; step < 9; step++) TT_BREAK_IF("nan", "loop", TT_TENSOR(grid, TT_FLOAT32, step));
    TT_BREAK("pair", TT_TENSOR(&grid[1], TT_FLOAT32, 1), TT_TENSOR(shape, TT_INT64, 2));
    return 0;
}
