// A device that compiles Metal source with Clang, against the shim, and runs it on this CPU.
#pragma once

#include <ucontext.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <stdexcept>

#include <weft/gpu/runtime/shared_library.hpp>

#include "on_device.hpp"

namespace weft::gpu_test {

class metal_runner final : public accel::backend {
 public:
  explicit metal_runner(std::string clang) : clang_(std::move(clang)) {
    name = "the Metal shim";
    target = weft::gpu::target::metal();
  }
  ~metal_runner() override { release_all(); }

  void write(accel::handle to, const void* from, weft::index_t bytes) override {
    std::memcpy(std::bit_cast<void*>(to), from, static_cast<std::size_t>(bytes));
  }
  void read(accel::handle from, void* to, weft::index_t bytes) override {
    std::memcpy(to, std::bit_cast<void*>(from), static_cast<std::size_t>(bytes));
  }

  void launch(accel::handle code, const accel::sequence<accel::handle>& buffers,
              const accel::sequence<std::int32_t>& words, weft::index_t groups) override {
    const compiled& k = kernels_[code - 1];
    for (unsigned group = 0; group < groups; ++group) {
      body = [&] {
        k.entry(words.data(), buffers.data(), running, group,
                [] { swapcontext(&fibres[running], &home); });
        ++finished;
      };
      for (unsigned t = 0; t < k.threads; ++t) {
        getcontext(&fibres[t]);
        fibres[t].uc_stack.ss_sp = stacks[t];
        fibres[t].uc_stack.ss_size = sizeof stacks[t];
        fibres[t].uc_link = &home;
        makecontext(&fibres[t], start, 0);
      }
      for (finished = 0; finished == 0;) {
        for (running = 0; running < k.threads; ++running) swapcontext(&home, &fibres[running]);
      }
      if (finished != k.threads) throw std::runtime_error("threads diverge at a barrier");
    }
  }

 private:
  struct compiled {
    void (*entry)(const void*, const void*, unsigned, unsigned, void (*)());
    unsigned threads;
  };

  static void start() { body(); }

  accel::handle allocate(weft::index_t bytes) override {
    const auto size = static_cast<std::size_t>(bytes);
    return std::bit_cast<accel::handle>(std::memset(std::aligned_alloc(256, size), 0xFF, size));
  }
  void release(accel::handle buffer) override { std::free(std::bit_cast<void*>(buffer)); }

  accel::handle compile(const accel::kernel& k,
                        const weft::gpu::embedded_kernel* /*ready*/) override {
    const std::string path = "./metal_" + std::to_string(kernels_.size());
    std::ofstream source(path + ".metal");
    source << accel::print_metal({&k, 1})
           << "extern \"C\" void entry(const uint* words, const weft_buffer* buffers, uint thread, "
              "uint group, void (*yield)()) {\n  weft_yield = yield;\n  weft_thread = thread;\n  "
           << k.name << "(words, ";
    for (int b = 0; b < k.buffers.count(); ++b) source << "buffers[" << b << "], ";
    source << "thread, {group % 3, group / 3}, {3, 0});\n}\n" << std::flush;
    const std::string command = "'" + clang_ +
                                "' -x c++ -std=c++14 -Werror -Wno-unknown-attributes " +
                                "-shared -fPIC -nostdlib -I'" WEFT_SOURCE_DIR "/tests/gpu/shim' " +
                                path + ".metal -o " + path + ".so";
    if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
    kernels_.push_back(
        {accel::shared_library("metal", path + ".so")["entry"], static_cast<unsigned>(k.threads)});
    return kernels_.size();
  }

  static inline std::function<void()> body;
  static inline ucontext_t home;
  static inline ucontext_t fibres[256];
  static inline char stacks[256][1 << 16];
  static inline unsigned running = 0;
  static inline unsigned finished = 0;

  std::string clang_;
  std::vector<compiled> kernels_;
};

}  // namespace weft::gpu_test
