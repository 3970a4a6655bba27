// Stands in for the CUDA driver and cuBLAS, on the PTX interpreter. Device 0 has 64 MiB, device 1
// is too old, device 2 is lost at its first launch, and device 3 divides by reciprocals. Where
// the toolkit's header is installed, the compiler checks the driver's functions against it.
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "ptx_interpreter.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>
#else
using CUresult = int;
using CUdevice = int;
using CUdevice_attribute = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;
using CUmodule = struct CUmod_st*;
using CUfunction = struct CUfunc_st*;
constexpr int CUDA_SUCCESS = 0;
constexpr int CUDA_ERROR_INVALID_VALUE = 1;
constexpr int CUDA_ERROR_OUT_OF_MEMORY = 2;
constexpr int CUDA_ERROR_INVALID_CONTEXT = 201;
constexpr int CUDA_ERROR_INVALID_PTX = 218;
constexpr int CUDA_ERROR_LAUNCH_FAILED = 719;
constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
#endif

struct CUctx_st {
  bool is_doomed = false;
  bool is_lost = false;
};
struct CUstream_st {};
struct CUfunc_st {
  ptx::program code;
};
struct CUmod_st : CUfunc_st {};

namespace {

std::mutex mutex;
std::map<ptx::word, ptx::word> allocations;
ptx::word allocated = 0;
CUctx_st contexts[4] = {{}, {}, {true}, {}};
thread_local std::vector<CUcontext> current;

bool exists(ptx::word address, ptx::word bytes) {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return false;
  --after;
  return address + bytes <= after->first + after->second;
}

template <class Work>
CUresult in_context(Work work, CUresult on_error = CUDA_ERROR_INVALID_VALUE) {
  const std::lock_guard lock(mutex);
  if (current.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  if (current.back()->is_lost) return CUDA_ERROR_LAUNCH_FAILED;
  try {
    work();
    return CUDA_SUCCESS;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    std::printf("stand-in driver: %s\n", error.what());
    return on_error;
  }
}

template <class T = char>
T* checked(CUdeviceptr address, std::size_t bytes = sizeof(T)) {
  if (!exists(address, bytes)) throw std::runtime_error("an access outside every buffer");
  return std::bit_cast<T*>(address);
}

template <class T>
CUresult answer(T* out, std::type_identity_t<T> value) {
  *out = value;
  return CUDA_SUCCESS;
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult error, const char** name) {
  return answer(name,
                error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED" : "another error");
}
CUresult cuDeviceGetCount(int* count) { return answer(count, 4); }
CUresult cuDeviceGet(CUdevice* device, int index) { return answer(device, index); }
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, static_cast<std::size_t>(size), "stand-in %d", device);
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  if (which != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return CUDA_ERROR_INVALID_VALUE;
  return answer(value, device == 1 ? 7 : 8);
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return answer(context, &contexts[device]);
}
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice /*device*/) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent_v2(CUcontext context) { return answer(&current.emplace_back(), context); }
CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  *context = current.back();
  current.pop_back();
  return CUDA_SUCCESS;
}
CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context([&] { *stream = new CUstream_st; });
}
CUresult cuStreamDestroy_v2(CUstream stream) {
  delete stream;
  return CUDA_SUCCESS;
}
CUresult cuStreamSynchronize(CUstream /*stream*/) {
  return in_context([] {});
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, std::size_t bytes) {
  return in_context([&] {
    if (allocated + bytes > 64 << 20) throw std::bad_alloc();
    *address = std::bit_cast<CUdeviceptr>(std::memset(std::aligned_alloc(256, bytes), 0xFF, bytes));
    allocated += allocations[*address] = bytes;
  });
}
CUresult cuMemFree_v2(CUdeviceptr address) {
  return in_context([&] {
    allocated -= allocations.at(address);
    std::free(checked(address));
    allocations.erase(address);
  });
}
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t bytes,
                              CUstream /*stream*/) {
  return in_context([&] { std::memcpy(checked(to, bytes), from, bytes); });
}
CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t bytes, CUstream /*stream*/) {
  return in_context([&] { std::memcpy(to, checked(from, bytes), bytes); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const std::string text = static_cast<const char*>(image);
  if (!text.starts_with(".version")) return CUDA_ERROR_INVALID_PTX;
  return in_context([&] { *module = new CUmod_st{{ptx::program(text)}}; }, CUDA_ERROR_INVALID_PTX);
}
CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return CUDA_SUCCESS;
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return module->code.name == name ? answer(function, module) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned groups_y, unsigned groups_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z,
                        unsigned /*shared*/, CUstream stream, void** parameters, void** /*extra*/) {
  if (groups == 0 || groups_y * groups_z * threads_y * threads_z != 1 ||
      threads != function->code.threads || stream == nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return in_context([&] {
    current.back()->is_lost = current.back()->is_doomed;
    ptx::divides_by_reciprocal = current.back() == &contexts[3];
    function->code.run(groups, parameters, exists);
  });
}

int cublasCreate_v2(void** handle) { return answer(handle, contexts); }
int cublasDestroy_v2(void* /*handle*/) { return 0; }
int cublasSetStream_v2(void* /*handle*/, void* /*stream*/) { return 0; }

/// Column-major, as the BLAS defines it.
int cublasSgemmStridedBatched(void* /*handle*/, int flip_a, int flip_b, int m, int n, int k,
                              const float* alpha, CUdeviceptr a, int lda, long long a_step,
                              CUdeviceptr b, int ldb, long long b_step, const float* beta,
                              CUdeviceptr c, int ldc, long long c_step, int batches) {
  if (lda < (flip_a != 0 ? k : m) || ldb < (flip_b != 0 ? n : k) || ldc < m || *beta != 0) return 7;
  const auto at = [](CUdeviceptr base, long long i) -> float& {
    return *checked<float>(base + 4 * static_cast<CUdeviceptr>(i));
  };
  return in_context([&] {
    for (int e = 0; e < batches * m * n; ++e) {
      const int batch = e / (m * n);
      const int i = e % m;
      const int j = e / m % n;
      float sum = 0;
      for (int p = 0; p < k; ++p) {
        sum += at(a, batch * a_step + (flip_a != 0 ? p + i * lda : i + p * lda)) *
               at(b, batch * b_step + (flip_b != 0 ? j + p * ldb : p + j * ldb));
      }
      at(c, batch * c_step + i + j * ldc) = *alpha * sum;
    }
  });
}
}
