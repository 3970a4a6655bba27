// The same kernels as CUDA C++ for NVRTC, and the size of what ptxas makes of either's PTX.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include <weft/gpu/codegen.hpp>
#include <weft/gpu/runtime/shared_library.hpp>

namespace bench {

namespace accel = weft::detail::accel;

/// A Metal kernel's body is CUDA C++ under these definitions. Metal has no `max` that passes NaN
/// on, so the kernels must be made for a target without one.
inline std::string as_cuda_source(const accel::sequence<accel::kernel>& kernels) {
  std::string out = R"(
typedef unsigned uint; typedef unsigned long ulong;
typedef unsigned short ushort; typedef unsigned char uchar;
#define threadgroup __shared__
#define threadgroup_barrier(flags) __syncthreads()
#define simd_shuffle_xor(x, mask) __shfl_xor_sync(~0u, x, mask)
template <class To, class From> __device__ To as_type(From x) { To y; memcpy(&y, &x, sizeof y); return y; }
template <int N> struct word_list { uint w[N]; __device__ uint operator[](int i) const { return w[i]; } };
)";
  for (const accel::kernel& k : kernels) {
    accel::write(out, "extern \"C\" __global__ __launch_bounds__(", k.threads, ") void ", k.name,
                 "(");
    for (int b = 0; b < k.buffers.count(); ++b) {
      accel::write(out, accel::metal_type(k.buffers[b].type), "* buffer", b, ", ");
    }
    accel::write(out, "const word_list<", k.words,
                 "> words) {\n  const uint thread_id = threadIdx.x;\n",
                 "  const uint2 group_id{blockIdx.x, 0}, group_count{0, 0};\n");
    accel::metal_printer(out, k, {}).print();
    out += "}\n";
  }
  return out;
}

/// Stops at PTX, as weft does.
inline std::string compile_with_nvrtc(const accel::shared_library& nvrtc,
                                      const std::string& source) {
  int (*create)(void**, const char*, const char*, int, const void*, const void*) =
      nvrtc["nvrtcCreateProgram"];
  int (*compile)(void*, int, const char* const*) = nvrtc["nvrtcCompileProgram"];
  int (*destroy)(void**) = nvrtc["nvrtcDestroyProgram"];
  const char* const flags[] = {"-arch=compute_80", "--fmad=false", "-w"};
  void* program = nullptr;
  const bool compiled = create(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr) == 0 &&
                        compile(program, 3, flags) == 0;
  int (*size_of)(void*, std::size_t*) =
      nvrtc[compiled ? "nvrtcGetPTXSize" : "nvrtcGetProgramLogSize"];
  int (*text_of)(void*, char*) = nvrtc[compiled ? "nvrtcGetPTX" : "nvrtcGetProgramLog"];
  std::size_t size = 1;
  size_of(program, &size);
  std::string text(size, 0);
  text_of(program, text.data());
  text.pop_back();
  destroy(&program);
  if (!compiled) throw std::runtime_error("NVRTC: " + text);
  return text;
}

/// The bytes of machine code for sm_80: the executable sections of the ELF file.
inline std::uint64_t assembled_size(const std::string& ptxas, const std::string& ptx) {
  const std::string path =
      std::filesystem::temp_directory_path() / ("weft_bench_" + std::to_string(getpid()));
  std::ofstream(path + ".ptx") << ptx;
  const int status = std::system(
      ("'" + ptxas + "' -arch=sm_80 '" + path + ".ptx' -o '" + path + ".cubin'").c_str());
  std::ifstream file(path + ".cubin", std::ios::binary);
  const std::string elf{std::istreambuf_iterator<char>(file), {}};
  for (const char* ending : {".ptx", ".cubin"}) std::filesystem::remove(path + ending);
  if (status != 0) throw std::runtime_error("ptxas failed");
  const auto field = [&](std::uint64_t at, std::size_t bytes) {
    std::uint64_t x = 0;
    std::memcpy(&x, &elf.at(at), bytes);
    return x;
  };
  std::uint64_t total = 0;
  for (std::uint64_t i = 0; i < field(0x3C, 2); ++i) {
    const std::uint64_t section = field(0x28, 8) + i * field(0x3A, 2);
    if ((field(section + 8, 8) & 4) != 0) total += field(section + 32, 8);
  }
  return total;
}

}  // namespace bench
