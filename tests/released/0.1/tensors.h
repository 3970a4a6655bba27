// Tensors, makers, views, evaluation, threads, memory and errors.
#pragma once

#include <atomic>
#include <memory_resource>

#include "record.h"

namespace released {

inline void tensors() {
  tensor<float, 2> a{{0, 1, 2}, {3, 4, 5}};
  const shaped<float, dyn, 3> b = a;
  const fixed<float, 3> c{10, 20, 30};
  const tensor_view<const float, 2> v = a;
  a(0, 1) = 7;
  a.at(1, 0) = -3;
  NOTE(a.rank, a.size(), a.extent(1), a.stride(0), listed(a.shape()), listed(a.strides()));
  NOTE(a.is_contiguous(), a.data()[1], *a.begin(), a.end() - a.begin(), b(0, 1), v(0, 1), c(2));
  NOTE(listed(shaped<float, dyn, 3>().shape()), listed(fixed<int, 2>()), sizeof(index_t), sizeof c);
  NOTE(float(f16(0.1F)), float(bf16(0.1F)), float(f16(70000.0F)), sizeof(f16), sizeof(bf16));
  EXACT(c * c + 1);

  const auto formula = a + 1;
  const float* storage = a.data();
  a = formula;
  NOTE(a.data() == storage, eval(formula)(0, 0));
  eval_into(a, 2);
  a += v, a -= 1, a *= 3, a /= 2;
  EXACT(a);
  a = eighths(3, 3);
  a += transpose(a);
  EXACT(a);
  EXACT(v);
  tensor<int, 1> bits{12, -10};
  bits &= 13, bits |= 64, bits ^= 5;
  EXACT(bits);

  NOTE(eighths(2, 3), bits, tensor<bool, 1>{true, false}, tensor<double, 1>{1e-9, 1e9});
  NOTE(arange<int>(2000));
  NOTE(explain(formula).empty(), explain(a, a + 1).empty());
}

inline void makers() {
  const tensor<int, 2> x{{1, 2, 3}};
  NOTE(listed(empty<double>(2, 0, 3).shape()), listed(empty_like(x).shape()));
  EXACT(zeros<float>(x.shape()));
  EXACT(ones<int>(2, 1));
  EXACT(full<int>(2.7, 2));
  EXACT(zeros_like(x));
  EXACT(zeros_like<float>(x));
  EXACT(ones_like(x));
  EXACT(full_like(x, 4));
  EXACT(arange<int>(4));
  EXACT(arange<index_t>(2, 5));
  EXACT(arange<float>(2, -1, -0.75));
  EXACT(linspace<float>(-1, 1, 5));
  EXACT(eye<float>(2));
  EXACT(eye<int>(2, 3));
  EXACT(uniform<float>(1, 2, 9));
  EXACT(uniform<double>(2, 5));
  EXACT(uniform<bf16>(3, 5));
  EXACT(uniform<f16>(4, 5));
  NEAR(maths, normal<float>(1, 2, 9));
  NEAR(double_maths, normal<double>(2, 5));
  EXACT(permutation(5, 12));
  NOTE(exactly(uniform<float>(6, 100000)(99999)));
}

inline void views() {
  auto x = eighths(3, 4);
  std::vector<float> own{1, 2, 3, 4, 5, 6};
  EXACT(view(own.data(), 2, 3));
  EXACT(view(own));
  EXACT(view(&own[1]));
  EXACT(view(x));
  EXACT(strided_view(own.data(), std::array<index_t, 2>{3, 2}, std::array<index_t, 2>{1, 3}));
  EXACT(slice(x, -1));
  EXACT(slice(x, range(1, none), range(none, none, -2)));
  EXACT(slice(x, all, newaxis, 2));
  EXACT(slice(x * 2, range(0, 2), 1));
  EXACT(transpose(x));
  EXACT(transpose<0, 2>(unsqueeze<0>(x)));
  EXACT(permute<2, 0, 1>(reshape(x, 2, -1, 2)));
  EXACT(flip<1>(x));
  EXACT(squeeze<0>(slice(x, range(0, 1))));
  EXACT(broadcast_to(slice(x, 0), 2, 4));
  EXACT(flatten(transpose(x)));

  tensor_view<float, 2> v = x;
  slice(v, 0) = 9;
  slice(v, all, range(1, 4)) = slice(v, all, range(0, 3)) + 1;
  v.rebind(slice(x, range(2, 3)));
  eval_into(v, view(own.data(), 1, 4));
  EXACT(x);
}

inline void threads_and_memory() {
  set_stack_size(8 << 20);
  set_num_threads(1);
  thread_pool threads({.threads = 2});
  std::atomic<index_t> total = 0;
  threads.parallel_for(3, 20, 4, [&](index_t first, index_t last) { total += first * last; });
  const auto parts = partition_work(10, 4);
  NOTE(num_threads(), threads.thread_count(), total.load(), parts.chunk_size, parts.chunks);
  NOTE(parts.range(3).first, parts.range(3).last, parts.range(3).size());
  set_num_threads(0);

  memory_pool pool(std::pmr::new_delete_resource(), {.max_cached_bytes = 1 << 20});
  {
    const auto y = eval(eighths(30, 30) + 1, {.threads = &threads, .memory = &pool});
    NOTE(y(29, 29), pool.stats().bytes_in_use >= 3600, pool.stats().upstream_allocations);
  }
  NOTE(pool.stats().bytes_in_use, pool.stats().bytes_cached >= 3600, pool.max_cached_bytes());
  pool.set_max_cached_bytes(1 << 19);
  pool.trim();
  default_memory_pool().trim();
  buffer_pool buffers;
  const buffer_pool::lease lease = buffers.acquire(100);
  NOTE(pool.stats().bytes_cached, lease.size(), lease.data() != nullptr);

  float lanes[simd::width<float>] = {2};
  const simd::vec<float> loaded = simd::load(lanes);
  simd::store(lanes, simd::exp(loaded - simd::splat(2.0F)) * 3);
  NOTE(lanes[0], simd::active_isa().empty());
}

inline void errors() {
  static_assert(std::is_base_of_v<std::invalid_argument, shape_error>);
  static_assert(std::is_base_of_v<std::out_of_range, index_error>);
  static_assert(std::is_base_of_v<std::runtime_error, io_error>);
  static_assert(std::is_base_of_v<std::runtime_error, device_error>);
  auto x = eighths(2, 3);
  const tensor<int, 1> far{2};
  THROWS(shape_error, x + eighths(3, 2));
  THROWS(shape_error, matmul(x, x));
  THROWS(shape_error, reshape(x, 4, -1));
  THROWS(shape_error, eval_into(x, eighths(3, 3)));
  THROWS(shape_error, shaped<float, dyn, 2>(x));
  THROWS(shape_error, x.item());
  THROWS(shape_error, eval(max<1>(empty<float>(2, 0))));
  THROWS(index_error, x.at(2, 0));
  THROWS(index_error, slice(x, 2));
  THROWS(index_error, x = take<0>(x, far));
  THROWS(io_error, load_npy<float, 1>("there is no such file"));
  EXACT(x);
}

}  // namespace released
