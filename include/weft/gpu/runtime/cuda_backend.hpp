// Runs kernels through the CUDA driver API, on one stream. The few functions that it needs are
// declared here, so that it compiles without the toolkit.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <weft/gpu/compiler/ptx.hpp>
#include <weft/gpu/runtime/backend.hpp>
#include <weft/gpu/runtime/shared_library.hpp>

namespace weft::gpu {

struct cuda_options {
  int index = 0;
  /// Changes what the device is taken to have, before any kernel is made.
  void (*adjust)(target&) = nullptr;
#ifdef _WIN32
  std::string driver = "nvcuda.dll";
  std::vector<std::string> cublas{"cublas64_13.dll", "cublas64_12.dll"};
#else
  std::string driver = "libcuda.so.1";
  /// The first of these that loads does large products. With none, weft's own kernel does.
  std::vector<std::string> cublas{"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"};
#endif
};

}  // namespace weft::gpu

namespace weft::detail::accel {

struct cuda_api {
  using pointer = unsigned long long;
  static constexpr int out_of_memory = 2;
  static constexpr int no_device = 100;
  static constexpr int major_version = 75;
  static constexpr unsigned non_blocking = 1;

  shared_library library;
  int (*init)(unsigned) = library["cuInit"];
  int (*error_name)(int, const char**) = library["cuGetErrorName"];
  int (*device_count)(int*) = library["cuDeviceGetCount"];
  int (*device)(int*, int) = library["cuDeviceGet"];
  int (*device_name)(char*, int, int) = library["cuDeviceGetName"];
  int (*attribute)(int*, int, int) = library["cuDeviceGetAttribute"];
  int (*retain_context)(void**, int) = library["cuDevicePrimaryCtxRetain"];
  int (*release_context)(int) = library["cuDevicePrimaryCtxRelease_v2"];
  int (*push_context)(void*) = library["cuCtxPushCurrent_v2"];
  int (*pop_context)(void**) = library["cuCtxPopCurrent_v2"];
  int (*create_stream)(void**, unsigned) = library["cuStreamCreate"];
  int (*destroy_stream)(void*) = library["cuStreamDestroy_v2"];
  int (*synchronize)(void*) = library["cuStreamSynchronize"];
  int (*allocate)(pointer*, std::size_t) = library["cuMemAlloc_v2"];
  int (*release)(pointer) = library["cuMemFree_v2"];
  int (*to_device)(pointer, const void*, std::size_t, void*) = library["cuMemcpyHtoDAsync_v2"];
  int (*to_host)(void*, pointer, std::size_t, void*) = library["cuMemcpyDtoHAsync_v2"];
  int (*load_module)(void**, const void*) = library["cuModuleLoadData"];
  int (*unload_module)(void*) = library["cuModuleUnload"];
  int (*function)(void**, void*, const char*) = library["cuModuleGetFunction"];
  int (*launch)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                void**, void**) = library["cuLaunchKernel"];
};

struct cublas_api {
  shared_library library;
  int (*create)(void**) = library["cublasCreate_v2"];
  int (*destroy)(void*) = library["cublasDestroy_v2"];
  int (*set_stream)(void*, void*) = library["cublasSetStream_v2"];
  int (*multiply)(void*, int, int, int, int, int, const float*, cuda_api::pointer, int, long long,
                  cuda_api::pointer, int, long long, const float*, cuda_api::pointer, int,
                  long long, int) = library["cublasSgemmStridedBatched"];
};

class cuda_backend final : public backend {
 public:
  explicit cuda_backend(const gpu::cuda_options& options)
      : cuda_backend(shared_library("cuda_device", options.driver)) {
    // The destructor runs if the rest throws.
    cublas_paths_ = options.cublas;
    const int started = cu_.init(0);
    int count = 0;
    if (started != cuda_api::no_device) {
      check(started, "start the driver");
      check(cu_.device_count(&count), "list devices");
    }
    if (options.index < 0 || options.index >= count) {
      fail<device_error>("cuda_device",
                         {"there is no device ", options.index, ": the driver has ", count});
    }
    char text[256] = {};
    int major = 0;
    check(cu_.device(&device_, options.index), "open the device");
    check(cu_.device_name(text, sizeof text - 1, device_), "name the device");
    check(cu_.attribute(&major, cuda_api::major_version, device_), "ask about the device");
    name = text;
    if (major < 8) {
      fail<device_error>("cuda_device",
                         {name, " lacks a feature: compute capability 8, not ", major});
    }
    check(cu_.retain_context(&context_, device_), "make a context");
    const current scope(*this);
    check(cu_.create_stream(&stream_, cuda_api::non_blocking), "make a stream");
    target = gpu::target::cuda();
    if (options.adjust != nullptr) options.adjust(target);
  }

  ~cuda_backend() override {
    if (context_ == nullptr) return;
    {
      const current scope(*this);
      if (stream_ != nullptr) cu_.synchronize(stream_);
      if (cublas_handle_ != nullptr) cublas_->destroy(cublas_handle_);
      release_all();
      for (const entry& e : entries_) cu_.unload_module(e.module);
      if (stream_ != nullptr) cu_.destroy_stream(stream_);
    }
    cu_.release_context(device_);
  }

  void* stream() const { return stream_; }

  /// The driver stages pageable memory before it returns, but reads pinned memory later.
  void write(handle to, const void* from, index_t bytes) override {
    const current scope(*this);
    for (index_t first = 0; first < bytes; first += most_staged) {
      const char* part = static_cast<const char*>(from) + first;
      staging_.assign(part, part + lesser(most_staged, bytes - first));
      check(
          cu_.to_device(to + static_cast<handle>(first), staging_.data(), staging_.size(), stream_),
          "upload");
    }
  }

  void read(handle from, void* to, index_t bytes) override {
    const current scope(*this);
    check(cu_.to_host(to, from, static_cast<std::size_t>(bytes), stream_), "download");
    wait();
  }

  void launch(handle code, const sequence<handle>& buffers, const sequence<std::int32_t>& words,
              index_t groups) override {
    const current scope(*this);
    const entry& e = entries_[code - 1];
    std::vector<void*> parameters;
    for (const handle& buffer : buffers) parameters.push_back(const_cast<handle*>(&buffer));
    parameters.push_back(const_cast<std::int32_t*>(words.data()));
    check(cu_.launch(e.function, static_cast<unsigned>(groups), 1, 1, e.threads, 1, 1, 0, stream_,
                     parameters.data(), nullptr),
          "launch a kernel");
  }

  void wait() override {
    const current scope(*this);
    ++stats.waits;
    check(cu_.synchronize(stream_), "finish work");
  }

  /// cuBLAS is large, so it is loaded for the first large product.
  bool has_library_product() override {
    for (const std::string& path : std::exchange(cublas_paths_, {})) {
      const shared_library library("cuda_device", path);
      if (!library) continue;
      const current scope(*this);
      cublas_ = cublas_api{library};
      check_cublas(cublas_->create(&cublas_handle_), "start");
      check_cublas(cublas_->set_stream(cublas_handle_, stream_), "take the stream");
      has_cublas_ = true;
      break;
    }
    return has_cublas_;
  }

  /// cuBLAS is column-major, so it computes the transpose: `b` times `a`.
  void multiply(const library_product& p) override {
    using matrix = library_product::matrix;
    const current scope(*this);
    const auto as_int = [](index_t n) { return static_cast<int>(n); };
    const auto flips = [](const matrix& x) { return x.col_stride == 1 ? 0 : 1; };
    const auto pitch = [&](const matrix& x) { return as_int(greater(x.row_stride, x.col_stride)); };
    const auto start = [](const matrix& x) { return x.buffer + 4 * static_cast<handle>(x.offset); };
    const float one = 1;
    const float zero = 0;
    check_cublas(cublas_->multiply(cublas_handle_, flips(p.b), flips(p.a), as_int(p.n), as_int(p.m),
                                   as_int(p.k), &one, start(p.b), pitch(p.b), p.b.batch_stride,
                                   start(p.a), pitch(p.a), p.a.batch_stride, &zero, p.c,
                                   as_int(p.n), p.m * p.n, as_int(p.batches)),
                 "multiply");
  }

 private:
  struct entry {
    void* module;
    void* function;
    unsigned threads;
  };

  /// Makes the device's context the thread's, and then puts the caller's back.
  class current {
   public:
    explicit current(const cuda_backend& device)
        : cu_(device.cu_), is_pushed_(cu_.push_context(device.context_) == 0) {}
    current(const current&) = delete;
    current& operator=(const current&) = delete;
    ~current() {
      void* popped = nullptr;
      if (is_pushed_) cu_.pop_context(&popped);
    }

   private:
    const cuda_api& cu_;
    bool is_pushed_;
  };

  static constexpr index_t most_staged = 1 << 20;

  explicit cuda_backend(const shared_library& driver) : cu_{driver} {}

  void check(int result, const char* doing) const {
    if (result == 0) return;
    const char* text = nullptr;
    if (cu_.error_name(result, &text) != 0) text = "an unknown error";
    // These leave the context unusable.
    const bool is_lost = result == 700 || result == 702 || (result >= 714 && result <= 719);
    fail<device_error>("cuda_device",
                       {"cannot ", doing, ": ", is_lost ? "the device is lost: " : "", text});
  }

  static void check_cublas(int status, const char* doing) {
    if (status != 0)
      fail<device_error>("cuda_device", {"cuBLAS cannot ", doing, ": status ", status});
  }

  handle allocate(index_t bytes) override {
    const current scope(*this);
    cuda_api::pointer address = 0;
    const int result = cu_.allocate(&address, static_cast<std::size_t>(bytes));
    if (result == cuda_api::out_of_memory) return 0;
    check(result, "allocate memory");
    return address;
  }

  void release(handle buffer) override {
    const current scope(*this);
    cu_.release(buffer);
  }

  handle compile(const kernel& k, const gpu::embedded_kernel* ready) override {
    const current scope(*this);
    entry e{nullptr, nullptr, static_cast<unsigned>(k.threads)};
    // Code that was assembled for another GPU is refused, and the kernel is then compiled afresh.
    if (ready == nullptr || cu_.load_module(&e.module, ready->code) != 0) {
      check(cu_.load_module(&e.module, print_ptx({&k, 1}).c_str()), "compile a kernel");
    }
    entries_.push_back(e);
    check(cu_.function(&entries_.back().function, e.module, k.name.c_str()), "find a kernel");
    return entries_.size();
  }

  cuda_api cu_;
  int device_ = 0;
  void* context_ = nullptr;
  void* stream_ = nullptr;
  std::vector<entry> entries_;
  std::vector<char> staging_;
  std::vector<std::string> cublas_paths_;
  std::optional<cublas_api> cublas_;
  void* cublas_handle_ = nullptr;
  bool has_cublas_ = false;
};

}  // namespace weft::detail::accel
