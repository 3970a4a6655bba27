// Opens each kind of device, and runs the suite and that driver's own checks on it.
#pragma once

#include <cstdlib>

#include <weft/gpu/cuda.hpp>
#if __has_include(<vulkan/vulkan_core.h>)
#include <weft/gpu/vulkan.hpp>
#endif

#include "embedded.hpp"
#include "properties.hpp"
#include "runtime.hpp"

namespace weft::gpu_test {

template <class Device, class Options>
Device open_or_skip(const Options& options) {
  try {
    return Device(options);
  } catch (const device_error& error) {
    std::printf("%s\n", error.what());
    const std::string why = error.what();
    const bool is_absent =
        why.find("there is no d") != why.npos || why.find("lacks a feature") != why.npos;
    std::exit(is_absent ? 77 : 1);
  }
}

inline void run_suite(const gpu::device& device) {
  std::printf("on %s\n", device.name().c_str());
  const blocks found = conform_on(device, true);
  const blocks on_cpu = conform_on_cpu(true);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const reference::verdict v = reference::compare(found[i], on_cpu[i], 2e-5);
    expect(static_cast<bool>(v), v.complaint);
  }
  check_runtime(device);
}

inline void check_random_cases(const gpu::device& device) {
  const std::vector<outcome> found = random_cases(on_device{device, true});
  const std::vector<outcome> on_cpu = random_cases_on_cpu();
  for (std::size_t i = 0; i < found.size(); ++i) {
    const reference::verdict v = compare(found[i].values, on_cpu[i].values, found[i].tolerance);
    expect(static_cast<bool>(v), found[i].description + " beside the CPU: " + v.complaint);
  }
}

/// Small integers, whose sums are exact in any order.
inline void check_large_products(const gpu::device& device) {
  auto a = empty<float>(2, 128, 130);
  auto b = empty<float>(129, 130);
  for (index_t i = 0; i < a.size(); ++i) a.data()[i] = static_cast<float>(i * i % 7 - 3);
  for (index_t i = 0; i < b.size(); ++i) b.data()[i] = static_cast<float>(i * i % 11 - 4);
  const auto formula = relu(matmul(device.upload(a), transpose(device.upload(b))));
  const std::string launches = explain(formula);
  const index_t before = device.stats().library_products;
  expect(holds(formula, relu(matmul(as_array(a), transpose(as_array(b)))).values));
  const bool was_foretold = launches.find("library product: 2 of 128 x 130 x 129") != launches.npos;
  expect(was_foretold == (device.stats().library_products > before), launches);
}

/// As long as lavapipe's loops allow. One running sum would be wrong in the fourth digit.
inline void check_long_sums(const gpu::device& device) {
  const auto tenths = [&](auto... sizes) { return device.upload(full<float>(0.1F, sizes...)); };
  const auto is_near = [](const auto& formula, double expected) {
    const double last = as_array(to_host(formula)).values.back();
    return std::abs(last / expected - 1) < 1e-5;
  };
  constexpr double tenth = 0.1F;
  expect(is_near(matmul(tenths(5, 40000), tenths(40000, 5)), 40000 * tenth * tenth));
  expect(is_near(matmul(tenths(1, 200000), tenths(200000, 32)), 200000 * tenth * tenth));
  const auto keys = tenths(1, 1, 30000, 1);
  expect(is_near(attention(tenths(1, 1, 1, 1), keys, keys), tenth));
  // The large ends leave the whole sum to its carried error.
  auto line = full<float>(0.1F, 40002);
  line(0) = 0x1p25F;
  line(40001) = -0x1p25F;
  expect(is_near(cumsum<0>(device.upload(line)), 40000 * tenth));
}

/// Of the device's first kernels, so that none is cached.
inline void check_embedded(const gpu::device& device, gpu::embedded_kernels kernels) {
  device.use(kernels);
  const auto y = embedded_layer(device.upload(tensor<float, 2>{{1, 2}, {3, -4}}));
  expect(as_array(to_host(y)).values == reference::numbers{7, 0, 0, 22});
  expect(device.stats().kernels_embedded == 1);
}

inline gpu::cuda_device open_stand_in(const std::string& driver, int index) {
  return gpu::cuda_device({index, nullptr, driver, {"./absent", driver}});
}

inline void check_stand_in(const std::string& driver) {
  const auto open = [&](int index) { return open_stand_in(driver, index); };
  const gpu::cuda_device device = open(0);
  check_embedded(device, cuda_kernels());
#ifdef WEFT_TEST_ASSEMBLED
  // This driver refuses machine code, so the kernel is compiled afresh.
  expect(std::memcmp(assembled_kernels()[0].code, "\177ELF", 4) == 0);
  check_embedded(open(0), assembled_kernels());
#endif
  run_suite(device);
  check_large_products(device);
  expect(device.stats().library_products == 1);
  device.empty<float>(10 << 20);
  const auto held = device.empty<float>(12 << 20);
  expect_error<device_error>("stand-in 0 is out of memory", [&] { device.empty<float>(10 << 20); });
  expect_error<device_error>("lacks a feature: compute capability 8, not 7", [&] { open(1); });
  expect_error<device_error>("there is no device 4", [&] { open(4); });
  expect_error<device_error>("the device is lost: CUDA_ERROR_LAUNCH_FAILED",
                             [&] { to_host(open(2).zeros<float>(3)); });
}

/// The suite on a device that divides as a Vulkan driver may, and gets the code that one would.
inline void check_inexact_division(const std::string& driver) {
  const auto as_vulkan = [](gpu::target& on) {
    on.divides_by_any_size = gpu::target::vulkan().divides_by_any_size;
  };
  const gpu::cuda_device device({3, as_vulkan, driver, {}});
  const auto x = device.upload(tensor<float, 1>{41});
  expect((x / x).item() < 1, "41 * (1 / 41) is below 1");
  conformance<on_device>({device, true}).operations();
}

#if __has_include(<vulkan/vulkan_core.h>)
inline gpu::device open_vulkan(bool is_least) {
  return open_or_skip<gpu::vulkan_device>(
      gpu::vulkan_options{.adjust = is_least ? least : nullptr});
}

inline void check_vulkan(bool is_least) {
  const gpu::device device = open_vulkan(is_least);
  if (!is_least) check_embedded(device, vulkan_kernels());
  run_suite(device);
  if (is_least) return;
  check_large_products(device);
  check_long_sums(device);
  // More groups than one axis of a launch holds.
  const auto many = to_host(device.zeros<std::uint8_t>(17'000'001));
  expect(std::count(many.begin(), many.end(), 0) == many.size());
  if (device.target().max_loop_trips < 100000) {
    const auto line = device.zeros<float>(100000);
    expect_error<device_error>("cuts loops short", [&] { eval(cumsum<0>(line)); });
  }
  expect_error<device_error>("no device matches",
                             [] { gpu::vulkan_device({.name = "no such name"}); });
  expect_error<device_error>("there is no driver",
                             [] { gpu::vulkan_device({.loader = "./absent"}); });
  expect_error<device_error>("the device is lost",
                             [] { accel::check(VK_ERROR_DEVICE_LOST, "wait"); });
}
#else
inline gpu::device open_vulkan(bool /*is_least*/) { std::exit(77); }
inline void check_vulkan(bool /*is_least*/) { std::exit(77); }
#endif

inline gpu::device open_cuda() { return open_or_skip<gpu::cuda_device>(gpu::cuda_options{}); }

inline void check_cuda() {
  const gpu::device device = open_cuda();
  check_embedded(device, cuda_kernels());
  run_suite(device);
  check_large_products(device);
  check_long_sums(device);
}

}  // namespace weft::gpu_test
