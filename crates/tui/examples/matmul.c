/* A tiled matmul whose last column of tiles is wrong. docs/c.md finds the fault.
 *
 *   tensor-tui c-header > tensor_tui.h
 *   cc -I. matmul.c -o matmul
 *   ./matmul naive      or      ./matmul
 */
#include <stdio.h>

#include "tensor_tui.h"

enum { M = 100, N = 150, K = 72, TILE = 16 };

static float a[M * K], b[K * N], c[M * N];

static int smaller(int x, int y) { return x < y ? x : y; }

/* Between -1 and 1, and the same at each run. */
static float noise(void) {
    static uint32_t state = 1;
    state = state * 747796405u + 2891336453u;
    return (float)(state >> 8) / (1 << 23) - 1;
}

static void naive(void) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < K; k++) c[i * N + j] += a[i * K + k] * b[k * N + j];
}

static void tiled(void) {
    for (int top = 0; top < M; top += TILE)
        for (int left = 0; left < N; left += TILE) {
            int is_whole = left + TILE <= N;
            /* The fault: a tile at the edge drops the last few terms of each sum. */
            int terms = is_whole ? K : K / TILE * TILE;
            for (int i = top; i < smaller(top + TILE, M); i++)
                for (int j = left; j < smaller(left + TILE, N); j++)
                    for (int k = 0; k < terms; k++) c[i * N + j] += a[i * K + k] * b[k * N + j];
        }
}

int main(int count, char **arguments) {
    for (int at = 0; at < M * K; at++) a[at] = noise();
    for (int at = 0; at < K * N; at++) b[at] = noise();
    if (count > 1 && !strcmp(arguments[1], "naive")) naive();
    else tiled();
    TT_BREAK("product", TT_TENSOR(c, TT_FLOAT32, M, N));
    puts("the product is done");
    return 0;
}
