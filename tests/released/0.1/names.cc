// What a program of release 0.1 may name beyond results.cc. It is compiled, and never run.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <ranges>
#include <type_traits>

#include <weft/gpu/cuda.hpp>
#include <weft/interop/format.hpp>
#include <weft/interop/ranges.hpp>
#include <weft/weft.hpp>

#include "project/dispatched.cc"
#include "project/kernels.cc"

#if defined(USES_DLPACK)
#include <weft/interop/dlpack.hpp>
#endif
#if defined(USES_EIGEN)
#include <weft/interop/eigen.hpp>
#endif
#if defined(USES_MDSPAN)
#include <weft/interop/mdspan.hpp>
#endif
#if defined(USES_MPI)
#include <weft/interop/mpi.hpp>
#endif
#if defined(USES_VULKAN)
#include <weft/gpu/vulkan.hpp>
#endif

using namespace weft;

template <class T>
tensor<T, 1> of();
extern matrix m;
extern tensor<float, 4> images;

#define GIVES(T, ...) static_assert(std::is_same_v<typename decltype(__VA_ARGS__)::value_type, T>)
GIVES(f16, of<std::int64_t>() + of<f16>());
GIVES(float, of<f16>() + of<bf16>());
GIVES(std::int16_t, of<std::int8_t>() + of<std::uint8_t>());
GIVES(double, of<std::int8_t>() + of<std::uint64_t>());
GIVES(float, of<float>() * 0.5);
GIVES(bf16, exp(of<bf16>()) * 0.5);
GIVES(float, of<int>() * 0.5);
GIVES(float, sqrt(of<std::int64_t>()));
GIVES(bool, of<bool>() + of<bool>());
GIVES(std::int64_t, of<bool>() + 1);
GIVES(std::int64_t, square(of<bool>()));
GIVES(float, where(of<bool>(), 1.0, 0.0));
GIVES(std::int64_t, where(of<bool>(), 1, 0));
GIVES(std::int64_t, sum(of<bool>()));
GIVES(float, var(of<int>()));
GIVES(f16, sum(of<f16>()));
GIVES(double, matmul(of<float>(), of<double>()));

static_assert(std::is_same_v<index_t, std::int64_t>);
static_assert(std::is_same_v<decltype(m.shape()), std::array<index_t, 2>>);
static_assert(std::is_same_v<decltype(eval(fixed<float, 2>() + 1)), fixed<float, 2>>);
static_assert(expression<decltype(m + 1)> && !tensor_like<decltype(m + 1)> && tensor_like<matrix>);
static_assert(std::ranges::contiguous_range<matrix>);
static_assert(std::ranges::random_access_range<tensor_view<const float, 2>>);
static_assert(std::is_base_of_v<std::pmr::memory_resource, memory_pool>);

#define FUSES(kind, ...)                                           \
  static_assert(plan_of<decltype(__VA_ARGS__)>.kernels == 1 &&     \
                plan_of<decltype(__VA_ARGS__)>.temporaries == 0 && \
                plan_of<decltype(__VA_ARGS__)>.pattern == pattern::kind)
FUSES(elementwise_chain, relu(exp(m) * m) + 1);
FUSES(matmul_epilogue, gelu(matmul(m, m) + 1));
FUSES(reduce_epilogue, sqrt(sum<0>(square(m))));
FUSES(row_chain, softmax(m));
FUSES(scan_epilogue, cumsum<0>(m) / 2);
FUSES(sort_epilogue, sort<-1>(m) * 2);
FUSES(convolution_epilogue, relu(conv2d(images, images)));
FUSES(pooling_epilogue, max_pool2d(images, {.kernel = 2}) + 1);
FUSES(attention_epilogue, attention(images, images, images) * 2);
static_assert(plan_of<decltype(transpose(m))>.pattern == pattern::none);

void options(eval_options, thread_pool_options, pool_options, pool_stats, work_partition,
             index_range, plan_summary, rope_options, attention_options, conv2d_options,
             pool2d_options, top_k_result<float, 1>, gpu::codegen_options, gpu::cuda_options,
             gpu::device_stats);

simd::vec<float> vectors(simd::vec<float> v) {
  v = simd::exp2(v) + simd::expm1(v) + simd::log(v) + simd::log2(v) + simd::log1p(v);
  v = simd::sin(v) + simd::cos(v) + simd::tan(v) + simd::tanh(v) + simd::erf(v) + simd::sqrt(v);
  v = simd::sigmoid(v) + simd::silu(v) + simd::gelu(v) + simd::gelu_tanh(v) + simd::softplus(v);
  return simd::pow(v, v) + simd::atan2(v, v) +
         simd::select(v < 0, simd::abs(v), simd::fma(v, v, v));
}

void devices(gpu::embedded_kernels kernels) {
  gpu::cuda_device dev({.index = 0, .cublas = {}});
  gpu::device_tensor<float, 2> x = dev.upload(m);
  x += dev.zeros<float>(2, 2);
  eval_into(x, softmax(linear(x, x)));
  slice(x, 0) = sum(x).item();
  const auto ids = dev.empty<int>(2);
  index_copy<0>(x, ids, x);
  index_add<0>(x, ids, x);
  m = to_host(eval(x));
  dev.use(kernels);
  dev.synchronize();
  dev.trim();
  const gpu::device_stats s = dev.stats();
  std::cout << explain(x) << dev.name() << dev.stream() << dev.target().keeps_subnormals
            << s.bytes_in_use + s.bytes_cached + s.allocations + s.kernels_compiled +
                   s.kernels_embedded
            << s.launches + s.library_products + s.submissions + s.waits;

  const gpu::target own{.has_double = false,
                        .has_int64 = false,
                        .has_narrow_storage = false,
                        .has_fused_fma = false,
                        .has_native_f16 = false,
                        .has_nan_min_max = false,
                        .has_vector_access = false,
                        .keeps_special_values = false,
                        .keeps_subnormals = false,
                        .subgroup_size = 1,
                        .max_buffers = 8,
                        .max_argument_words = 64,
                        .max_shared_bytes = 4096,
                        .max_buffer_bytes = 4096,
                        .max_loop_trips = 4096};
  for (const gpu::target& on :
       {own, gpu::target::vulkan(), gpu::target::cuda(), gpu::target::metal()}) {
    const std::vector<std::uint32_t> module = gpu::spirv(m * 2, {.target = on});
    const std::string text = gpu::ptx(m * 2, {.debug = true}) + gpu::metal(m * 2);
  }
#if defined(USES_VULKAN)
  const gpu::device first = gpu::vulkan_device();
  const gpu::device chosen = gpu::vulkan_device({.index = 0, .name = "llvmpipe"});
#endif
}

void bridges() {
  std::ranges::sort(slice(m, all, 0));
  const std::span<float> row = as_span(slice(m, 1));
  std::cout << row[0] << *elements(transpose(m)).begin();
#if defined(WEFT_HAS_FORMAT)
  std::cout << std::format("{:.2f}", m);
#endif
#if defined(USES_DLPACK)
  DLManagedTensor* exported = to_dlpack(m);
  const tensor_view<const float, 2> borrowed = from_dlpack<const float, 2>(exported->dl_tensor);
  const tensor_view<float, 2> owned = from_dlpack<float, 2>(exported);
#if defined(DLPACK_MAJOR_VERSION)
  from_dlpack<float, 2>(to_dlpack_versioned(m));
#endif
#endif
#if defined(USES_EIGEN)
  Eigen::MatrixXf other(2, 2);
  from_eigen(other)(0, 0) = as_eigen(m)(0, 0);
#endif
#if defined(USES_MDSPAN)
  from_mdspan(as_mdspan(m))(0, 0) = 1;
#endif
#if defined(USES_MPI)
  mpi::environment running;
  mpi::communicator world;
  mpi::communicator own(MPI_COMM_SELF);
  mpi::broadcast(world, m, 0);
  m = mpi::scatter<0>(world, m, 0);
  m = mpi::gather<0>(world, m, 0);
  m = mpi::all_gather<0>(world, m);
  using how = mpi::reduction;
  for (const how each : {how::sum, how::prod, how::min, how::max}) mpi::all_reduce(world, m, each);
  mpi::exchange_halo<0>(world, m, {.width = 1, .periodic = false});
  std::cout << world.rank() << world.size() << world.share(10).size();
#endif
}
