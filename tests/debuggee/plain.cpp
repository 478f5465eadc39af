// The same for C and C++.

#include <vector>

extern "C" __attribute__((noinline)) void pause_here() { asm volatile("" ::: "memory"); }

struct Unknown { int count; };

int main(int count, char**) {
    float grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    float* pointer = grid[0];
    void* opaque = grid;
    std::vector<int> vector = {7, 8, 9};
    std::vector<std::vector<int>> nested = {vector, vector};
    float* rows[2] = {grid[0], grid[1]};
    Unknown unknown = {count};
    pause_here();
    return 0;
}
