// `test_gpu MODE [TOOL]` runs one group of tests. It exits with 77 if their device is absent.
#include <cstdlib>
#include <fstream>
#include <iterator>

#include <weft/gpu/cuda.hpp>
#include <weft/nn/softmax.hpp>
#if __has_include(<vulkan/vulkan_core.h>)
#include <weft/gpu/vulkan.hpp>
#endif

#include "check.hpp"
#include "embedded.hpp"
#include "metal_runner.hpp"

namespace weft::gpu_test {
namespace {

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

bool has(const std::string& text, const std::string& part) { return text.find(part) != text.npos; }

void run_suite(const gpu::device& device) {
  std::printf("on %s\n", device.name().c_str());
  const blocks found = conform_on(device, true);
  const blocks on_cpu = conform_on_cpu(true);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const reference::verdict v = reference::compare(found[i], on_cpu[i], 2e-5);
    expect(static_cast<bool>(v), v.complaint);
  }
  check_runtime(device);
}

/// Every kernel of the suite, named apart.
accel::sequence<accel::kernel> suite_kernels(const gpu::target& on) {
  const auto recorder = std::make_shared<accel::recorder>(on);
  conform_on(gpu::device(recorder), false);
  for (int k = 0; k < recorder->kept.count(); ++k)
    recorder->kept[k].name += "_" + std::to_string(k);
  expect(recorder->kept.count() > 50);
  return recorder->kept;
}

/// What a tool says of some code, which it must accept.
template <class Code>
std::string submit(const std::string& tool, const std::string& flags, const std::string& file,
                   const Code& code) {
  std::ofstream(file, std::ios::binary)
      .write(reinterpret_cast<const char*>(code.data()),
             static_cast<std::streamsize>(code.size() * sizeof code[0]));
  const int status =
      std::system(("'" + tool + "' " + flags + " " + file + " >" + file + ".log 2>&1").c_str());
  std::ifstream log(file + ".log");
  std::string said{std::istreambuf_iterator<char>(log), {}};
  expect(status == 0, said.substr(0, 2000));
  return said;
}

void least(gpu::target& on) {
  on.has_narrow_storage = on.has_vector_access = on.has_double = false;
  on.subgroup_size = 1;
}

auto two_kernels(index_t rows, index_t cols) {
  const auto x = ones<float>(rows, cols);
  return softmax(matmul(x, transpose(x)) * 2);
}

void check_spirv(const std::string& tool) {
  const auto validate = [&](const auto& module) {
    submit(tool, "--target-env vulkan1.2", "module.spv", module);
  };
  gpu::target poor;
  least(poor);
  for (const gpu::target& on :
       {poor, gpu::target{.has_native_f16 = true, .keeps_subnormals = true, .subgroup_size = 32}}) {
    for (const accel::kernel& k : suite_kernels(on)) validate(accel::print_spirv({&k, 1}, on));
  }
  validate(gpu::spirv(two_kernels(3, 4)));
  validate(gpu::spirv(two_kernels(3, 4), {.debug = true}));
}

void check_ptxas(const std::string& tool) {
  const auto kernels = suite_kernels(gpu::target::cuda());
  for (const std::string arch : {"sm_80", "sm_90"}) {
    const std::string said =
        submit(tool, "-v -o module.cubin -arch=" + arch, "module.ptx", print_ptx(kernels));
    int clean = 0;
    for (std::size_t at = 0;
         (at = said.find(" 0 bytes spill stores, 0 bytes spill loads", at + 1)) != said.npos;)
      ++clean;
    expect(clean == kernels.count(), "a kernel spills");
  }
  submit(tool, "-lineinfo -o module.cubin -arch=sm_80", "module.ptx",
         gpu::ptx(two_kernels(3, 4), {.debug = true}));
}

void check_passes() {
  using accel::op;
  using detail::dtype;
  accel::builder b(gpu::target::cuda(), "test");
  b.result.buffers.add({dtype::i32, true});
  const accel::value x = b.thread();
  expect(b[(b.whole(6) * 7 - 50) >> 1].immediate == 0xFFFFFFFC, "constants fold");
  expect((x * 1 + 0).id == x.id && (x + b.group()).id == (b.group() + x).id, "equal values merge");
  const accel::value real = convert(dtype::f32, x);
  expect((real + 0).id != real.id && b[real - real].what == op::subtract,
         "floats keep their edges");
  accel::value inside;
  b.when(x < 3, [&] { inside = x * 5; });
  expect((x * 5).id != inside.id, "a value does not leave its scope");
  accel::value chain = x;
  for (int i = 0; i < 1000; ++i) chain = chain * chain;
  store_element(0, dtype::i32, x, chain);
  const accel::kernel k = b.finish();
  const std::string ptx = accel::print_ptx({&k, 1});
  expect(!has(ptx, "f32"), "dead code goes");
  expect(has(ptx, "%r<3>"), "registers are reused");
}

void check_codegen() {
  check_passes();
  const auto e = two_kernels(3, 4);
  expect(gpu::spirv(e) == gpu::spirv(two_kernels(100, 1)) &&
         gpu::ptx(e) == gpu::ptx(two_kernels(0, 7)));
  expect(gpu::spirv(e)[1] == 0x10500);
  static_assert(plan_of<decltype(e)>.kernels == 2);
  const std::string ptx = gpu::ptx(e);
  expect(has(ptx, ".entry matmul_0") && has(ptx, ".entry rows_1") && !has(ptx, "_2("));
  expect(has(ptx, "shfl.sync") && !has(ptx, ".loc"));
  expect(!has(gpu::ptx(e, {.target = gpu::target{}}), "shfl.sync"));
  expect(has(gpu::metal(e), "kernel void rows_1"));

  const gpu::codegen_options debug{.debug = true};
  const std::string line = std::to_string(__LINE__ + 1);
  const std::string named[] = {gpu::ptx(e, debug), gpu::metal(e, debug)};
  expect(has(named[0], ".loc 1 " + line) && has(named[0], "main.cpp") && has(named[0], "// exp"));
  expect(has(named[1], "#line " + line) && has(named[1], "// exp"));
  const auto words = gpu::spirv(e, debug);
  const std::string bytes(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  expect(has(bytes, "main.cpp") && has(bytes, "reciprocal"));

  const auto doubled = ones<double>(3) * 2;
  expect_error<device_error>("weft::metal: the device has no double", [&] { gpu::metal(doubled); });
  expect_error<device_error>("needs 2 buffers, and the device allows 1", [&] {
    gpu::spirv(doubled, {.target = gpu::target{.max_buffers = 1}});
  });
  expect_error<device_error>("there is no driver: cannot load ./absent",
                             [] { gpu::cuda_device({.driver = "./absent"}); });
}

/// Small integers, whose sums are exact in any order.
void check_large_products(const gpu::device& device) {
  auto a = empty<float>(2, 128, 130);
  auto b = empty<float>(129, 130);
  for (index_t i = 0; i < a.size(); ++i) a.data()[i] = static_cast<float>(i * i % 7 - 3);
  for (index_t i = 0; i < b.size(); ++i) b.data()[i] = static_cast<float>(i * i % 11 - 4);
  const auto found = to_host(relu(matmul(device.upload(a), transpose(device.upload(b)))));
  expect(as_array(found).values == relu(matmul(as_array(a), transpose(as_array(b)))).values);
}

/// Of the device's first kernels, so that none is cached.
void check_embedded(const gpu::device& device, gpu::embedded_kernels kernels) {
  device.use(kernels);
  const auto y = embedded_layer(device.upload(tensor<float, 2>{{1, 2}, {3, -4}}));
  expect(as_array(to_host(y)).values == reference::numbers{7, 0, 0, 22});
  expect(device.stats().kernels_embedded == 1);
}

void check_stand_in(const std::string& driver) {
  const auto open = [&](int index) {
    return gpu::cuda_device({index, nullptr, driver, {"./absent", driver}});
  };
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
  expect_error<device_error>("there is no device 3", [&] { open(3); });
  expect_error<device_error>("the device is lost: CUDA_ERROR_LAUNCH_FAILED",
                             [&] { to_host(open(2).zeros<float>(3)); });
}

#if __has_include(<vulkan/vulkan_core.h>)
void check_vulkan(bool is_least) {
  const auto device =
      open_or_skip<gpu::vulkan_device>(gpu::vulkan_options{.adjust = is_least ? least : nullptr});
  if (!is_least) check_embedded(device, vulkan_kernels());
  run_suite(device);
  if (is_least) return;
  check_large_products(device);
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
void check_vulkan(bool /*is_least*/) { std::exit(77); }
#endif

void check_cuda() {
  const auto device = open_or_skip<gpu::cuda_device>(gpu::cuda_options{});
  check_embedded(device, cuda_kernels());
  run_suite(device);
  check_large_products(device);
}

}  // namespace
}  // namespace weft::gpu_test

int main(int count, char** arguments) {
  using namespace weft::gpu_test;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string mode = count > 1 ? arguments[1] : "";
  const std::string tool = count > 2 ? arguments[2] : "";
  if (mode == "cpu") conform_on_cpu(false);
  if (mode == "codegen") check_codegen();
  if (mode == "spirv-val") check_spirv(tool);
  if (mode == "ptxas") check_ptxas(tool);
  if (mode == "vulkan" || mode == "vulkan-least") check_vulkan(mode != "vulkan");
  if (mode == "cuda") check_cuda();
  if (mode == "cuda-stand-in") check_stand_in(tool);
  if (mode == "metal-shim") run_suite(weft::gpu::device(std::make_shared<metal_runner>(tool)));
  std::printf("%d checks, %d failed\n", checks, failures);
  return checks == 0 || failures != 0 ? 1 : 0;
}
