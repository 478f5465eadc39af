// What only C++ can do.
#include <dlpack/dlpack.h>

#include <Eigen/Core>
#include <array>
#include <complex>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>
#if __cplusplus >= 202002L
#include <span>
#endif

#include "tensor_tui.h"

int main() {
    std::vector<int16_t> vector = {1, 2, 3, 4, 5, 6};
    std::array<std::complex<float>, 1> complex = {{{1, 2}}};
    double grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    std::unique_ptr<uint8_t[]> owned(new uint8_t[2]{7, 8});
    Eigen::MatrixXf matrix{{1, 2, 3}, {4, 5, 6}};
    int64_t length = 2;
    DLTensor borrowed = {grid, {kDLCPU, 0}, 1, {kDLFloat, 64, 1}, &length, nullptr, 0};
    uint16_t halves[] = {0x3c00, 0xc500, 0x0001, 0x7c00};
    const float loss = 0.5;
#if __cplusplus >= 202002L
    std::span<const int16_t> part(vector.data(), 2);
#else
    std::array<int16_t, 2> part = {1, 2};
#endif

    TT_BREAK(std::string("all"), vector, complex, grid, TT_TENSOR(owned, 2), matrix.rightCols(2), &borrowed, loss, part);
    int64_t index[2] = {};
    const int64_t count = TT_FIND([&](double x) { return x > grid[0][2]; }, index, 1, matrix);
    std::printf("%d from [%d, %d]\n", int(count), int(index[0]), int(index[1]));
    std::printf("%d\n", int(TT_CHECK([](int x) { return x % 3 == 0; }, TT_TENSOR(vector, 2, 3))));
    std::printf("%d\n", int(TT_CHECK([](float x) { return x == -5 || (x > 0 && x < 1e-7f); }, TT_TENSOR(halves, TT_FLOAT16, 4))));
    std::printf("%d\n", int(TT_PRINT(TT_TENSOR(vector, 3, 3))));
    std::printf("%d\n", int(TT_CHECK("nan", TT_TENSOR(grid, TT_FLOAT32, 2, 3))));
}
