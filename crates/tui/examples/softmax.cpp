// A softmax that does not subtract its row's maximum, so one row overflows.
//
//   tensor-tui c-header > tensor_tui.h
//   c++ -std=c++17 -I. softmax.cpp -o softmax && ./softmax
#include <cmath>
#include <cstdio>
#include <vector>

#include "tensor_tui.h"

int main() {
    const size_t rows = 6, keys = 8;
    std::vector<float> scores(rows * keys), weights(rows * keys), sums(rows);
    for (size_t step = 1; step <= 5; step++) {
        for (size_t at = 0; at < scores.size(); at++) scores[at] = static_cast<float>(at * at % 7);
        scores[4 * keys + 3] = 25.0f * static_cast<float>(step);

        for (size_t row = 0; row < rows; row++) {
            sums[row] = 0;
            for (size_t key = 0; key < keys; key++) sums[row] += std::exp(scores[row * keys + key]);
            for (size_t key = 0; key < keys; key++) weights[row * keys + key] = std::exp(scores[row * keys + key]) / sums[row];
        }
        TT_BREAK_IF("nan", "softmax", TT_TENSOR(weights, rows, keys), TT_TENSOR(scores, rows, keys), sums);
    }
    TT_CHECK([](float score) { return score > 88; }, TT_TENSOR(scores, rows, keys));
    TT_DUMP("sums", sums);
    std::puts("the softmax is done");
}
