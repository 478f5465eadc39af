// The tensor types of C++ libraries, and a matrix with a leading dimension.

#include <dlpack/dlpack.h>

#include <Eigen/Core>
#include <cstdlib>
#include <memory>
#include <span>

extern "C" __attribute__((noinline)) void pause_here() { asm volatile("" ::: "memory"); }

struct Padded { float* data; int ld; };

int main() {
    float values[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const size_t M = 3;
    int N = 2;
    const int& columns = N;
    Padded C = {values, 4};
    std::span<float> span(values, 5);
    std::span<const float, 2> fixed(values + 2, 2);
    std::unique_ptr<double[]> owned(new double[2]{7, 8});
    std::unique_ptr<int[], void (*)(void*)> freed(static_cast<int*>(calloc(2, sizeof(int))), free);
    Eigen::Map<Eigen::MatrixXf> map(values, 4, 3);
    Eigen::MatrixXf matrix = map;
    Eigen::Matrix<double, 2, 3, Eigen::RowMajor> small = map.topRows(2).cast<double>();
    Eigen::Ref<const Eigen::MatrixXf> corner = matrix.bottomRightCorner(2, 2);
    Eigen::Map<Eigen::VectorXf, 0, Eigen::InnerStride<3>> spaced(values, 4);
    auto block = matrix.block(1, 1, 2, 2);
    auto row = small.row(1);
    auto mirror = block.transpose();
    const Eigen::MatrixXf& alias = matrix;
    int64_t shape[] = {2, 3}, strides[] = {1, 4};
    DLTensor packed = {values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 4};
    DLManagedTensor managed = {{values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 0}, nullptr, nullptr};
    DLManagedTensor* turned = &managed;
    pause_here();
    return columns + static_cast<int>(M) + C.ld;
}
