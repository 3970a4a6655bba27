// Needs each thing that the CMake target must supply: C++20, the headers, xsimd and oneTBB.
#include <atomic>

#include <weft/runtime/thread_pool.hpp>
#include <weft/simd/simd.hpp>

int main() {
  weft::thread_pool pool({.threads = 2});
  std::atomic<weft::index_t> visited = 0;
  pool.parallel_for(0, 100, weft::simd::width<float>,
                    [&](weft::index_t first, weft::index_t last) { visited += last - first; });
  return visited == 100 ? 0 : 1;
}
