// Code generation beside NVRTC, and then bandwidth and products on each GPU that is present.
//
//   --software   also runs on a Vulkan driver for CPUs, at small sizes
//   --peak GB/S  the peak bandwidth of the Vulkan device, which Vulkan does not tell
#include <chrono>
#include <cstdio>

#include <weft/gpu/cuda.hpp>
#include <weft/nn/softmax.hpp>
#if __has_include(<vulkan/vulkan_core.h>)
#include <weft/gpu/vulkan.hpp>
#endif

#include "nvrtc.hpp"

namespace bench {
namespace {

using namespace weft;

/// The shortest of some runs, after one that is not counted.
template <class Work>
double seconds(int runs, Work work) {
  work();
  double best = 1e9;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

/// weft's times run from the expression to the module. NVRTC's leave out writing its source.
template <class E>
void time_generation(const char* name, const E& e) {
  const double ptx = seconds(20, [&] { gpu::ptx(e); });
  std::printf("| %s | %.3f | %.3f | %.3f |", name, 1e3 * seconds(20, [&] { gpu::spirv(e); }),
              1e3 * seconds(20, [&] { gpu::metal(e); }), 1e3 * ptx);
#ifdef WEFT_NVRTC
  const accel::shared_library nvrtc("bench", WEFT_NVRTC);
  gpu::target on = gpu::target::cuda();
  on.has_nan_min_max = false;
  const std::string source = as_cuda_source(accel::kernels_of("bench", e, on));
  std::string theirs;
  const double peer = seconds(2, [&] { theirs = compile_with_nvrtc(nvrtc, source); });
  const auto size = static_cast<double>(assembled_size(WEFT_PTXAS, gpu::ptx(e, {.target = on})));
  const auto peer_size = static_cast<double>(assembled_size(WEFT_PTXAS, theirs));
  std::printf(" %.1f | %.0fx | %.0f | %.0f | %.0f%% |\n", 1e3 * peer, peer / ptx, size, peer_size,
              100 * size / peer_size);
#else
  std::puts(" absent | | | | |");
#endif
}

void time_generation() {
  std::puts(
      "| kernel | SPIR-V ms | Metal ms | PTX ms | NVRTC ms | faster | bytes | NVRTC bytes | size "
      "|\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|--:|");
  const auto x = ones<float>(8, 8);
  const auto images = ones<float>(1, 1, 8, 8);
  const auto long_chain = [](auto a, auto b) {
    for (int i = 0; i < 2500; ++i) {
      a = a * b + (1.0F / static_cast<float>(i + 2));
      b = b * 0.5F - a;
    }
    return b;
  };
  time_generation("10,000 operations", elementwise(long_chain, x, x));
  time_generation("chain", relu(exp(x) * x) + 1);
  time_generation("reduction", sqrt(sum<0>(square(x - x)) / 8));
  time_generation("softmax", softmax(x));
  time_generation("product and gelu", gelu(matmul(x, transpose(x)) + x));
  time_generation("convolution", relu(conv2d(images, images)));
  time_generation("attention", attention(images, images, images));
}

template <class Work>
double seconds_on(const gpu::device& device, Work work) {
  constexpr int rounds = 10;
  return seconds(3,
                 [&] {
                   for (int round = 0; round < rounds; ++round) work();
                   device.synchronize();
                 }) /
         rounds;
}

void require(bool is_right) {
  if (!is_right) throw std::runtime_error("a result is wrong");
}

void time_bandwidth(const gpu::device& device, index_t n, double peak) {
  std::printf("\n| %s, %d x %d | GB/s | of peak |\n|---|--:|--:|\n", device.name().c_str(),
              static_cast<int>(n), static_cast<int>(n));
  const auto a = device.upload(full<float>(2, n, n));
  const auto b = device.upload(full<float>(2, n, n));
  auto y = a;
  auto sums = device.empty<float>(n);
  const auto size = static_cast<float>(n);
  const auto row = [&](const char* name, int passes, auto& out, const auto& e, float expected) {
    const double rate =
        4e-9 * passes * static_cast<double>(n * n) / seconds_on(device, [&] { out = e; });
    const auto found = to_host(out);
    require(std::count(found.begin(), found.end(), expected) == found.size());
    std::printf("| %s | %.1f | ", name, rate);
    peak > 0 ? std::printf("%.0f%% |\n", 100 * rate / peak) : std::puts("unknown |");
  };
  row("triad", 3, y, a * 3 + b, 8);
  row("row sums", 1, sums, sum<1>(a), 2 * size);
  row("column sums", 1, sums, sum<0>(a), 2 * size);
  row("softmax", 2, y, softmax(a), 1 / size);
}

void time_product(const char* name, const gpu::device& device, index_t n) {
  const auto a = device.upload(ones<float>(n, n));
  auto y = a;
  const double taken = seconds_on(device, [&] { y = relu(matmul(a, a) + a); });
  require(to_host(y)(n - 1, n - 1) == static_cast<float>(n + 1));
  std::printf("product of %d with an epilogue, %s: %.1f GFLOP/s\n", static_cast<int>(n),
              device.stats().library_products > 0 ? "cuBLAS" : name,
              2e-9 * static_cast<double>(n * n * n) / taken);
}

void time_cuda() {
  const gpu::cuda_device device;
  const accel::cuda_api cu{accel::shared_library("bench", gpu::cuda_options{}.driver)};
  constexpr int memory_kilohertz = 36;
  constexpr int bus_bits = 37;
  int id = 0;
  int clock = 0;
  int width = 0;
  cu.device(&id, 0);
  cu.attribute(&clock, memory_kilohertz, id);
  cu.attribute(&width, bus_bits, id);
  time_bandwidth(device, 8192, 2e-6 * clock * width / 8);
  std::puts("");
  for (const index_t n : {1024, 4096}) {
    time_product("weft's kernel", gpu::cuda_device({.cublas = {}}), n);
    time_product("weft's kernel, for want of cuBLAS", device, n);
  }
}

void time_vulkan([[maybe_unused]] bool allows_software, [[maybe_unused]] double peak) {
#if __has_include(<vulkan/vulkan_core.h>)
  const gpu::vulkan_device device;
  const bool is_software = device.name().find("llvmpipe") != std::string::npos;
  if (is_software && !allows_software) throw device_error("the only Vulkan device is a CPU");
  time_bandwidth(device, is_software ? 256 : 8192, peak);
  std::puts("");
  time_product("weft's kernel", device, is_software ? 128 : 2048);
#else
  throw device_error("Vulkan's headers are not installed");
#endif
}

template <class Work>
void unless_absent(Work work) {
  try {
    work();
  } catch (const device_error& error) {
    std::printf("\nSKIPPED: %s\n", error.what());
  }
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) {
  bool allows_software = false;
  double peak = 0;
  for (int i = 1; i < count; ++i) {
    const std::string option = arguments[i];
    if (option == "--software") {
      allows_software = true;
    } else if (option == "--peak" && i + 1 < count) {
      peak = std::atof(arguments[++i]);
    } else {
      std::puts("usage: weft_bench_gpu [--software] [--peak GB/S]");
      return 2;
    }
  }
  bench::time_generation();
  bench::unless_absent(bench::time_cuda);
  bench::unless_absent([&] { bench::time_vulkan(allows_software, peak); });
}
