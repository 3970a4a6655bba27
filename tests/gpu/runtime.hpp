// What every device does alike: values, errors, the pool and the cache, and threads.
#pragma once

#include <sstream>
#include <thread>

#include "on_device.hpp"

namespace weft::gpu_test {

/// In other_library.cpp, which shares none of weft's variables with this program.
void report_errors_in_other_library(accel::backend& device);

template <class E>
bool holds(const E& formula, const reference::numbers& values) {
  return as_array(to_host(formula)).values == values;
}

inline void check_values(const weft::gpu::device& device) {
  auto a = device.upload(tensor<float, 1>{1, 2, 3});
  auto copy = a;
  const auto formula = a * 2;
  a = 5;
  expect(holds(copy, {1, 2, 3}) && holds(formula, {10, 10, 10}));
  a = device.zeros<float>(2) * 2;
  expect(holds(a, {0, 0}) && holds(formula, {10, 10, 10}));
  expect(sum(copy).item() == 6);
  expect(device.empty<float>({4, 8}).shape() == std::array<weft::index_t, 2>{4, 8});
  const decltype(a) sized_by_vector = device.zeros<float>(std::vector<int>{3});
  expect(holds(sized_by_vector, {0, 0, 0}));
  std::ostringstream printed;
  printed << copy;
  expect(printed.str() == "[1. 2. 3.]", printed.str());
  expect(explain(formula) == "on " + device.name() + "\n  chain: 1 x 256 threads\n");
  expect_error<weft::shape_error>("cannot broadcast [3] to [2]", [&] { eval_into(a, copy); });
  expect_error<weft::device_error>("on no device", [&] { a = decltype(a)() * 2; });

  const weft::gpu::device other(std::make_shared<accel::recorder>(device.target()));
  expect_error<weft::device_error>("different devices", [&] { a *= other.empty<float>(2); });
  expect_error<weft::device_error>("is past the limit of " + device.name(),
                                   [&] { device.empty<float>(1 << 20, 1 << 20); });
  expect_error<weft::device_error>("a kernel counts up to",
                                   [&] { to_host(sum(broadcast_to(a, 1 << 30, 2))); });
}

inline void check_outputs(const weft::gpu::device& device) {
  auto a = device.upload(tensor<float, 1>{1, 2, 3});
  auto b = device.upload(tensor<float, 2>{{4, 5, 6}});
  expect(explain(std::tuple{a + 1, a * 2}) ==
         "on " + device.name() + "\n  chain: 1 x 256 threads\n");
  expect_error<weft::shape_error>("overlap", [&] {
    eval_into(std::tuple{flip<0>(a), slice(a, 1)}, std::tuple{a + 1, 0});
  });
  // The second output fails, on the host or on the device, after the first has been prepared.
  expect_error<weft::device_error>("a kernel counts up to", [&] {
    eval_into(std::tie(a, b), std::tuple{a + 1, sum<1>(broadcast_to(a, 1, 1 << 30, 3))});
  });
  eval_into(std::tie(a, b), std::tuple{a + 1, take<1>(b, device.upload(tensor<int, 1>{0, 3, 1}))});
  expect_error<weft::index_error>("out of range", [&] { device.synchronize(); });
  expect(holds(a, {1, 2, 3}) && holds(b, {4, 5, 6}), "an error leaves every destination alone");

  // Whether two reductions are one is part of what a kernel is cached under.
  const auto other = device.upload(tensor<float, 1>{1, 1, 1});
  const auto spread = [](const auto& x, const auto& y) { return sum(x) * 2 - sum(y); };
  expect(holds(spread(a, a), {6}) && holds(spread(a, other), {9}));
  expect(explain(spread(a, a)).find("computed once") != std::string::npos);
}

inline void check_indices(const weft::gpu::device& device) {
  const auto x = device.upload(tensor<float, 1>{1, 2, 3});
  auto y = x;
  for (const weft::index_t wrong : {3, -4}) {
    const auto ids = device.upload(tensor<weft::index_t, 1>{0, wrong, 1});
    const std::string text =
        "index " + std::to_string(wrong) + " is out of range for axis 0 of size 3";
    y = take(x, ids) * 2;
    expect_error<weft::index_error>("weft::take: " + text, [&] { to_host(y); });
    index_copy(y, ids, x * 2);
    expect_error<weft::index_error>("weft::index_copy: " + text, [&] { device.synchronize(); });
    expect(holds(y, {1, 2, 3}), "an error leaves the destination alone");
  }
  y = take(x, device.upload(tensor<weft::index_t, 1>{0, weft::index_t{1} << 32, 1})) * 2;
  expect_error<weft::index_error>("or beyond is out of range", [&] { to_host(y); });
  y = take(x, device.upload(tensor<weft::index_t, 1>{2, -3, 1})) * 2;
  expect(holds(y, {6, 2, 4}));
}

inline void check_who_is_told(const gpu::device& device) {
  const auto x = device.upload(tensor<float, 1>{1, 2, 3});
  const auto wrong = take(x, device.upload(tensor<index_t, 1>{0, 3, 1})) * 2;
  const auto is_told = [&] { expect_error<index_error>("index 3", [&] { to_host(x); }); };
  const auto give_work = [&] { eval(wrong); };
  const auto is_left_alone = [&] { expect(holds(x, {1, 2, 3})); };

  give_work();
  std::thread(is_told).join();
  std::thread(is_left_alone).join();
  is_told();
  is_left_alone();

  // The last of these threads usually has the id of the first.
  std::thread(give_work).join();
  is_told();
  std::thread(is_left_alone).join();

  give_work();
  expect_error<index_error>("index 3", [&] { report_errors_in_other_library(backend_of(device)); });
  is_left_alone();
}

inline void check_reuse(const weft::gpu::device& device) {
  const auto round = [&](weft::index_t size) {
    const auto x = device.upload(weft::ones<float>(size, 3));
    device.synchronize();
    const weft::gpu::device_stats before = device.stats();
    const auto y = eval(x / sum(abs(x)));
    expect(device.stats().launches == before.launches + 2);
    expect(device.stats().submissions <= before.submissions + 1);
    expect(device.stats().waits == before.waits);
    expect(to_host(y)(0, 0) == 1 / static_cast<float>(3 * size));
  };
  round(4);
  const weft::gpu::device_stats warm = device.stats();
  round(8);
  round(16);
  expect(device.stats().kernels_compiled == warm.kernels_compiled);
  expect(device.stats().allocations == warm.allocations);
  device.trim();
  expect(device.stats().bytes_in_use == 0 && device.stats().bytes_cached == 0);

  const auto large = weft::arange<int>(2'500'000);
  const auto back = to_host(device.upload(large));
  expect(std::equal(large.begin(), large.end(), back.begin(), back.end()));
}

inline void check_threads(const weft::gpu::device& device) {
  bool is_right[3] = {};
  std::vector<std::thread> threads;
  for (bool& result : is_right) {
    threads.emplace_back([&] {
      auto x = device.upload(tensor<float, 1>{1, 3});
      for (int i = 0; i < 100; ++i) x = x * 2;
      result = holds(x, {0x1p100, 0x3p100});
    });
  }
  for (std::thread& t : threads) t.join();
  expect(is_right[0] && is_right[1] && is_right[2]);
}

inline void check_runtime(const weft::gpu::device& device) {
  check_values(device);
  check_outputs(device);
  check_indices(device);
  check_who_is_told(device);
  check_reuse(device);
  check_threads(device);
}

}  // namespace weft::gpu_test
