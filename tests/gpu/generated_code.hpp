// The compiler, and what other people's tools say of its output.
#pragma once

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "on_device.hpp"

namespace weft::gpu_test {

inline bool has(const std::string& text, const std::string& part) {
  return text.find(part) != text.npos;
}

/// Every kernel of the suite, named apart.
inline accel::sequence<accel::kernel> suite_kernels(const gpu::target& on) {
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

inline auto two_kernels(index_t rows, index_t cols) {
  const auto x = ones<float>(rows, cols);
  return softmax(matmul(x, transpose(x)) * 2);
}

inline void check_spirv(const std::string& tool) {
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

inline void check_ptxas(const std::string& tool) {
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

inline void check_passes() {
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

inline void check_codegen() {
  check_passes();
  const auto e = two_kernels(3, 4);
  expect(gpu::spirv(e) == gpu::spirv(two_kernels(100, 1)) &&
         gpu::ptx(e) == gpu::ptx(two_kernels(0, 7)));
  expect(gpu::spirv(e)[1] == 0x10500);
  const std::string ptx = gpu::ptx(e);
  expect(has(ptx, ".entry matmul_0") && has(ptx, ".entry rows_1") && !has(ptx, "_2("));
  expect(has(ptx, "shfl.sync") && !has(ptx, ".loc"));
  expect(!has(gpu::ptx(e, {.target = gpu::target{}}), "shfl.sync"));
  expect(has(gpu::metal(e), "kernel void rows_1"));

  const gpu::codegen_options debug{.debug = true};
  const std::string line = std::to_string(__LINE__ + 1);
  const std::string named[] = {gpu::ptx(e, debug), gpu::metal(e, debug)};
  expect(has(named[0], ".loc 1 " + line) && has(named[0], "generated_code.hpp") &&
         has(named[0], "// exp"));
  expect(has(named[1], "#line " + line) && has(named[1], "// exp"));
  const auto words = gpu::spirv(e, debug);
  const std::string bytes(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  expect(has(bytes, "generated_code.hpp") && has(bytes, "reciprocal"));

  const auto doubled = ones<double>(3) * 2;
  expect_error<device_error>("weft::metal: the device has no double", [&] { gpu::metal(doubled); });
  expect_error<device_error>("needs 2 buffers, and the device allows 1", [&] {
    gpu::spirv(doubled, {.target = gpu::target{.max_buffers = 1}});
  });
  expect_error<device_error>("there is no driver: cannot load ./absent",
                             [] { gpu::cuda_device({.driver = "./absent"}); });
}

}  // namespace weft::gpu_test
