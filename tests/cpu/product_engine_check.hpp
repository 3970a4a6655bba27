// Runs the product engine on generated operands and compares it with a plain loop.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <vector>

#include <weft/cpu/product/product.hpp>

#include "support/catch.hpp"

namespace engine_check {

using namespace weft;
using namespace weft::detail;

enum class layout { plain, transposed, reversed, broadcast, packed };
enum class output { c_only, epilogue_only, both };

struct setup {
  index_t m, n, k;
  layout a = layout::plain;
  layout b = layout::plain;
  index_t outer_batch = 1, inner_batch = 1;
  bool shares_b = false;
};

inline std::vector<isa_level> runnable_levels() {
  std::vector<isa_level> levels;
  for (int level = static_cast<int>(build_isa); level <= static_cast<int>(cpu_isa()); ++level) {
    levels.push_back(static_cast<isa_level>(level));
  }
  return levels;
}

/// A batch of matrices. Gaps between its elements hold NaN, which would spoil any sum they reached.
template <class S>
struct matrices {
  std::unique_ptr<S[]> storage;
  S* origin;
  index_t row_stride, col_stride;
  index_t batch_strides[2];

  matrices(index_t count, index_t inner_batch, index_t rows, index_t cols, layout kind,
           std::uint64_t seed) {
    row_stride = kind == layout::transposed ? 1 : kind == layout::broadcast ? 0 : cols + cols % 2;
    col_stride = kind == layout::transposed ? rows + rows % 2 : 1;
    if (kind == layout::reversed) {
      row_stride *= 2;
      col_stride = 2;
    }
    const index_t last = greater(0, (rows - 1) * row_stride + (cols - 1) * col_stride);
    const index_t each = count == 1 ? 0 : greater(last + 1, rows * row_stride);
    const index_t size = (count - 1) * each + last + 1;
    storage = std::make_unique<S[]>(static_cast<std::size_t>(size));
    origin = storage.get();
    if constexpr (floating_element<S>) std::fill_n(origin, size, S(NAN));
    if (kind == layout::reversed) {
      origin += last;
      row_stride = -row_stride;
      col_stride = -col_stride;
    }
    batch_strides[0] = each * inner_batch;
    batch_strides[1] = each;
    for (index_t i = 0; i < count * rows * cols; ++i) {
      seed = seed * 6364136223846793005U + 1442695040888963407U;
      S& to = at(i / (rows * cols), i / cols % rows, i % cols);
      if constexpr (floating_element<S>) {
        to = static_cast<S>(static_cast<double>(seed >> 11) * 0x1p-52 - 1);
      } else {
        to = static_cast<S>(std::is_same_v<S, bool> ? seed >> 63 : seed ^ (seed >> 33));
      }
    }
  }

  void view_transpose_of(const matrices& other) {
    origin = other.origin;
    row_stride = other.col_stride;
    col_stride = other.row_stride;
  }

  S& at(index_t batch, index_t i, index_t j) const {
    return origin[batch * batch_strides[1] + i * row_stride + j * col_stride];
  }
};

template <class T, class A = T, class B = T>
struct product_case {
  setup s;
  index_t batch_shape[2] = {s.outer_batch, s.inner_batch};
  index_t batches = s.outer_batch * s.inner_batch;
  matrices<A> a{greater(batches, 1), s.inner_batch, s.m, s.k, s.a, 1};
  matrices<B> b{s.shares_b ? 1 : greater(batches, 1), s.inner_batch, s.k, s.n, s.b, 2};
  std::string description = {};
  /// If set, it stands for the kernels that multiply pairs of `bf16`.
  decltype(gemm::kernel_table<T>::paired) paired = nullptr;

  /// The result, dense. Checks that each element arrives once and that nothing else is written.
  std::vector<T> run(isa_level level, thread_pool& pool, output mode) {
    constexpr T untouched = 77;
    const index_t stride = s.n + s.n % 2;
    const index_t gap = mode == output::both ? 3 : 0;
    const index_t c_strides[] = {s.inner_batch * (s.m * stride + gap), s.m * stride + gap};
    std::vector<T> padded(static_cast<std::size_t>(batches * c_strides[1] + 1), untouched);
    T* const c = padded.data() + 1;

    product_problem<T> problem{2,  batch_shape, s.m,    s.n,       s.k, {},
                               {}, nullptr,     stride, c_strides, {}};
    problem.a = product_operand<T>::of(a.origin, a.row_stride, a.col_stride, a.batch_strides);
    problem.b = product_operand<T>::of(b.origin, b.row_stride, b.col_stride, b.batch_strides);
    std::vector<char> packed;
    if constexpr (floating_element<B>) {
      if (s.b == layout::packed) {
        packed.resize(static_cast<std::size_t>(packed_bytes<B>(s.k, s.n)));
        for (index_t p = 0; p < s.k; ++p) {
          for (index_t j = 0; j < s.n; ++j) {
            reinterpret_cast<B*>(packed.data())[(j / 64 * s.k + p) * 64 + j % 64] =
                b.origin[p * b.row_stride + j * b.col_stride];
          }
        }
        problem.b = product_operand<T>::template of_packed<B>(packed.data(), s.k);
      }
    }

    std::vector<gemm::kernel_table<T>> tables(problem.a.tables,
                                              problem.a.tables + dispatch::target_index(level) + 1);
    if (paired != nullptr) {
      tables.back().paired = paired;
      problem.a.tables = problem.b.tables = tables.data();
    }

    std::atomic<index_t> delivered = 0;
    std::atomic<int> highest_slot = 0;
    const auto epilogue = [&](const product_block& block, int slot) {
      if (slot > highest_slot) highest_slot = slot;
      delivered += block.rows * block.cols;
      for (index_t i = 0; i < block.rows; ++i) {
        std::memmove(c + block.batch * c_strides[1] + (block.row + i) * stride + block.col,
                     static_cast<const T*>(block.sums) + i * block.stride,
                     static_cast<std::size_t>(block.cols) * sizeof(T));
      }
    };
    if (mode != output::epilogue_only) problem.c = c;
    if (mode != output::c_only) problem.epilogue = epilogue;

    // The dear epilogue makes small products use their threads too.
    const product_job<T> job(problem, &pool, 100, level);
    description = job.describe();
    const auto bytes = static_cast<std::size_t>(job.scratch_bytes());
    auto* scratch = static_cast<std::byte*>(::operator new (bytes + 64, std::align_val_t{64}));
    std::memset(scratch, 0xFF, bytes + 64);
    job.run(scratch);
    bool clean = std::count(scratch + bytes, scratch + bytes + 64, std::byte{0xFF}) == 64;
    ::operator delete (scratch, std::align_val_t{64});

    std::vector<T> result;
    for (index_t row = 0; row < batches * s.m; ++row) {
      T* from = c + row / s.m * c_strides[1] + row % s.m * stride;
      result.insert(result.end(), from, from + s.n);
      std::fill_n(from, s.n, untouched);
    }
    clean = clean && std::all_of(padded.begin(), padded.end(), [](T x) { return x == untouched; });
    INFO(description);
    REQUIRE(clean);
    REQUIRE(highest_slot < job.workers());
    REQUIRE(delivered == (mode == output::c_only ? 0 : batches * s.m * s.n));
    return result;
  }

  struct expectation {
    T value;
    double tolerance;
  };

  /// Integers are exact modulo their width. Floats may drift as a random walk of rounding errors.
  std::vector<expectation> reference() const {
    using wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
    std::vector<expectation> all;
    for (index_t at = 0; at < batches * s.m * s.n; ++at) {
      const index_t batch = at / (s.m * s.n);
      const A* x = &a.at(batch, at / s.n % s.m, 0);
      const B* y = &b.at(batch, 0, at % s.n);
      wide sum = 0;
      double size = 0;
      for (index_t p = 0; p < s.k; ++p) {
        const wide term = static_cast<wide>(static_cast<T>(x[p * a.col_stride])) *
                          static_cast<wide>(static_cast<T>(y[p * b.row_stride]));
        sum += term;
        size += std::fabs(static_cast<double>(term));
      }
      const auto epsilon = static_cast<double>(std::numeric_limits<T>::epsilon());
      all.push_back({static_cast<T>(sum), 8 * epsilon * size});
    }
    return all;
  }

  static bool agrees(T got, expectation wanted) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(wanted.value)) return std::isnan(got);
      if (std::isfinite(wanted.value)) return std::fabs(got - wanted.value) <= wanted.tolerance;
    }
    return got == wanted.value;
  }

  /// On each instruction set: right on one thread, and the same bits on others and without `c`.
  void check() {
    static thread_pool pools[] = {thread_pool({1}), thread_pool({2}), thread_pool({3}),
                                  thread_pool({8})};
    const std::vector<expectation> wanted = reference();
    for (const isa_level level : runnable_levels()) {
      CAPTURE(s.m, s.n, s.k, s.a, s.b, s.outer_batch, s.inner_batch, s.shares_b);
      const std::vector<T> got = run(level, pools[0], output::c_only);
      INFO(description);
      const auto first_wrong = std::mismatch(got.begin(), got.end(), wanted.begin(), agrees).first;
      REQUIRE(first_wrong - got.begin() == std::ssize(got));
      const output modes[] = {output::epilogue_only, output::both, output::epilogue_only,
                              output::c_only};
      for (int i = 0; i < 4; ++i) {
        const std::vector<T> again = run(level, pools[i], modes[i]);
        INFO(description << " on " << pools[i].thread_count() << " threads");
        REQUIRE(
            (got.empty() || std::memcmp(got.data(), again.data(), got.size() * sizeof(T)) == 0));
      }
    }
  }
};

template <class T, class A = T, class B = T>
void check(const setup& s) {
  product_case<T, A, B>{s}.check();
}

template <class T, class A = T, class B = T>
void check_transpositions(index_t m, index_t n, index_t k) {
  for (const layout a : {layout::plain, layout::transposed}) {
    for (const layout b : {layout::plain, layout::transposed}) check<T, A, B>({m, n, k, a, b});
  }
}

}  // namespace engine_check
