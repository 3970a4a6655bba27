#include "peers.hpp"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include <dlfcn.h>

#include "build.hpp"

namespace bench {

void set_environment() {
  unsetenv("OPENBLAS_CORETYPE");
  unsetenv("OPENBLAS_L2_SIZE");
  // Idle workers spin for about a millisecond: long enough to stay awake from one call to the next,
  // and less than the pause before another library's turn.
  setenv("KMP_BLOCKTIME", "1", 1);
  setenv("GOMP_SPINCOUNT", "30000", 1);
  setenv("OPENBLAS_THREAD_TIMEOUT", "21", 1);
  if (build.isa == "avx2") {
    setenv("WEFT_MAX_ISA", "avx2", 1);
    setenv("ONEDNN_MAX_CPU_ISA", "AVX2", 1);
    setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
    setenv("OPENBLAS_CORETYPE", "Zen", 1);
  }
}

const peer* load_module(const std::string& file) {
  const std::string path = build.module_dir + "/" + file + ".so";
  if (!std::filesystem::exists(path)) return nullptr;
  void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* const symbol = module != nullptr ? dlsym(module, "bench_peer") : nullptr;
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return static_cast<const peer*>(symbol);
}

peer_set load_peers() {
  constexpr std::pair<const char*, const char*> modules[] = {
      {"onednn", "oneDNN"},     {"mkl", "MKL"},          {"torch", "PyTorch"},
      {"openblas", "OpenBLAS"}, {"eigen", "Eigen"},      {"eigen_tensor", "Eigen Tensor"},
      {"xtensor", "xtensor"},   {"loop", "a plain loop"}};
  peer_set set;
  for (const auto& [file, name] : modules) {
    const peer* const module = load_module(file);
    if (module != nullptr) set.loaded.push_back(module);
    const std::string version = module != nullptr ? module->version() : "(MISSING)";
    set.description.append(set.description.empty() ? "" : ", ").append(name);
    if (!version.empty()) set.description.append(" ").append(version);
  }
  set.by_hand = load_module("by_hand");
  return set;
}

}  // namespace bench
