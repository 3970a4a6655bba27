// Generates kernels ahead of time, as C++ arrays. The CMake function `weft_embed_kernels` builds
// and runs a program around `embed_kernels`.
#pragma once

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include <weft/gpu/codegen.hpp>

namespace weft {
namespace gpu {

struct embed_options {
  /// Of the function that returns the kernels.
  std::string name;
  /// The C++ file to write.
  std::string path;
  /// PTX, and else SPIR-V.
  bool is_for_cuda = false;
  /// If not empty, a `ptxas` command that assembles the PTX.
  std::string assembler{};
};

}  // namespace gpu

namespace detail::accel {

/// A Vulkan device describes itself at run time, so kernels are made for each common description.
inline std::vector<gpu::target> likely_targets(bool is_for_cuda) {
  if (is_for_cuda) return {gpu::target::cuda()};
  std::vector<gpu::target> all{{.has_fused_fma = false, .subgroup_size = 4},
                               {.has_fused_fma = false, .subgroup_size = 8}};
  for (const int size : {1, 32, 64}) {
    all.push_back({.subgroup_size = size});
    all.push_back({.keeps_subnormals = true, .subgroup_size = size});
  }
  return all;
}

/// Padded with at least one zero, which ends PTX as the driver expects.
inline std::vector<std::uint32_t> cuda_image(const kernel& k, const gpu::embed_options& options) {
  std::string image = print_ptx({&k, 1});
  if (!options.assembler.empty()) {
    const std::string& path = options.path;
    std::ofstream(path + ".ptx") << image;
    const std::string command =
        join({options.assembler, " \"", path, ".ptx\" -o \"", path, ".cubin\""});
    if (std::system(command.c_str()) != 0) fail<io_error>("embed_kernels", {"failed: ", command});
    std::ifstream assembled(path + ".cubin", std::ios::binary);
    image.assign(std::istreambuf_iterator<char>(assembled), {});
  }
  std::vector<std::uint32_t> words(image.size() / 4 + 1);
  std::memcpy(words.data(), image.data(), image.size());
  return words;
}

}  // namespace detail::accel

namespace gpu {

/// Calls `work` with devices that compute nothing, and writes every kernel that it asked for.
inline void embed_kernels(void (*work)(const device&), const embed_options& options) {
  namespace accel = detail::accel;
  std::map<std::uint64_t, std::vector<std::uint32_t>> modules;
  for (const target& on : accel::likely_targets(options.is_for_cuda)) {
    const auto recorder = std::make_shared<accel::recorder>(on);
    work(device(recorder));
    for (const accel::kernel& k : recorder->kept) {
      modules[fingerprint(k, on)] =
          options.is_for_cuda ? cuda_image(k, options) : accel::print_spirv({&k, 1}, on);
    }
  }
  if (modules.empty()) detail::fail<device_error>("embed_kernels", {"nothing was evaluated"});
  // The arrays are local to the function, so that a unity build can join such files with any other.
  std::string arrays;
  std::string entries;
  for (const auto& [identity, words] : modules) {
    const accel::hex id{identity, 16};
    accel::write(arrays, "alignas(16) static const std::uint32_t k", id, "[] = {");
    for (std::size_t i = 0; i < words.size(); ++i) {
      accel::write(arrays, i % 8 == 0 ? "\n  0x" : " 0x", accel::hex{words[i], 8}, ",");
    }
    arrays += "};\n";
    accel::write(entries, "  {0x", id, "U, k", id, ", sizeof k", id, "},\n");
  }
  std::ofstream out(options.path);
  out << "#include <weft/gpu/runtime/embedded.hpp>\nweft::gpu::embedded_kernels " << options.name
      << "() {\n"
      << arrays << "static const weft::gpu::embedded_kernel kernels[] = {\n"
      << entries << "};\nreturn kernels;\n}\n";
  if (!out.flush()) detail::fail<io_error>("embed_kernels", {"cannot write ", options.path});
}

}  // namespace gpu
}  // namespace weft
