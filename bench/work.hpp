// What the harness asks of a library, and what it gets back. It names no library.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace bench {

using index = std::int64_t;

/// Each comment gives `work::sizes`, then the result in terms of the inputs a, b, c, d and e.
/// Everything is row-major.
enum class op {
  arithmetic,         ///< n: a * b + c * d - e
  arithmetic_owning,  ///< n: the same, in the library's own containers
  exp,                ///< n: exp(a) * b
  tanh,               ///< n: tanh(a) * b
  erf,                ///< n: erf(a) * b
  silu,               ///< n: silu(a) * b
  add_row,            ///< rows, cols: a + b, with b of [cols]
  add_column,         ///< rows, cols: a + b, with b of [rows, 1]
  add_transposed,     ///< n, n: a + transpose(b)
  channels_last,      ///< n, c, h, w: a, as NHWC
  reduce,             ///< any: sum(square(a - b)) along `axis`
  softmax,            ///< rows, cols: of each row of a
  rms_norm,           ///< rows, cols: with the weight b
  layer_norm,         ///< rows, cols: with the weight b and the bias c
  product,            ///< batch, m, k, n: matmul(a, b)
  product_epilogue,   ///< 1, m, k, n: gelu(matmul(a, b) + c) + d, with c of [n]
  linear,             ///< 1, m, k, n: matmul(a, transpose(b))
  fixed_product,      ///< count, n: matmul(a[i], b[i]) + c[i], with n known to the compiler
  convolution,        ///< `convolution_sizes`: relu(batch_norm(conv2d(a, b))), NHWC, c of [4, out]
  attention,          ///< heads, queries, keys, dim: attention(a, b, c)
  adamw,              ///< n: one step in place, on the output's [w, m, v], with the gradient d
  layer_norm_backward,  ///< rows, cols: [dx, dw, db] from x, dy, the weight, and d of [mean, rstd]
};

/// What the weights of `op::linear` may be rounded to before the timing starts.
enum class weights { full, bf16, int8, int4 };

inline constexpr int all_axes = -1;
inline constexpr float norm_epsilon = 1e-5F;
inline constexpr index fixed_count = 8;
/// A batch norm's rows are the mean, the variance less this, the weight and the bias.
inline constexpr float variance_offset = 1.5F;

struct adamw_settings {
  double rate = 1e-3, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8, decay = 0.01, step = 10;
};

struct work {
  op kind = op::arithmetic;
  std::vector<index> sizes;
  int axis = all_axes;
  bool is_double = false;
  bool a_transposed = false;  ///< a is stored as [k, m]
  bool b_transposed = false;  ///< b is stored as [n, k]
  bool packed = false;        ///< b may be laid out afresh before the timing starts
  weights stored = weights::full;
  bool causal = false;
  bool winograd = false;  ///< A convolution may use Winograd's method.
  bool narrow_a = false;  ///< a too is rounded to `bf16` before the timing starts

  template <std::size_t Rank>
  std::array<index, Rank> shape() const {
    std::array<index, Rank> result{};
    for (std::size_t i = 0; i < Rank; ++i) result[i] = sizes.at(i);
    return result;
  }

  index count() const {
    index total = 1;
    for (const index size : sizes) total *= size;
    return total;
  }

  /// A reduction's operand as [before the axis, along it, after it].
  std::array<index, 3> around_axis() const {
    std::array<index, 3> parts{1, 1, 1};
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const int at = static_cast<int>(i);
      parts[axis == all_axes || at == axis ? 1 : at < axis ? 0 : 2] *= sizes[i];
    }
    return parts;
  }
};

/// Square images and kernels, padded by half the kernel.
struct convolution_sizes {
  index batch, inputs, side, outputs, kernel, stride, groups;

  explicit convolution_sizes(const work& w)
      : batch(w.sizes.at(0)),
        inputs(w.sizes.at(1)),
        side(w.sizes.at(2)),
        outputs(w.sizes.at(3)),
        kernel(w.sizes.at(4)),
        stride(w.sizes.at(5)),
        groups(w.sizes.at(6)) {}

  index padding() const { return kernel / 2; }
  index out_side() const { return (side + 2 * padding() - kernel) / stride + 1; }
  index filter() const { return inputs / groups * kernel * kernel; }
  index results() const { return batch * outputs * out_side() * out_side(); }
};

/// Work with its memory. Every library gets the same addresses, each aligned to a cache line.
struct job : work {
  std::array<void*, 5> inputs{};
  void* output = nullptr;
  int threads = 1;

  template <class T = float>
  const T* in(std::size_t i) const {
    return static_cast<const T*>(inputs.at(i));
  }
  template <class T = float>
  T* out() const {
    return static_cast<T*>(output);
  }
};

/// The first three inputs become the weights and their moments.
inline void start_adamw(const job& j) {
  const index n = j.count();
  for (index i = 0; i < n; ++i) {
    j.out()[i] = j.in(0)[i];
    j.out()[n + i] = j.in(1)[i];
    j.out()[2 * n + i] = j.in(2)[i] * j.in(2)[i];
  }
}

/// One way to do a job, with all its preparation done.
struct entry {
  std::string name;
  std::function<void(index times)> run;
  std::function<void()> deliver;  ///< Copies the result to `job::output`, if it lies elsewhere.
  std::function<void()> start{};  ///< Fills `job::output`, if the work updates that in place.
};

using entries = std::vector<entry>;

/// Makes an entry whose loop holds `body` inline, so that a short one pays for no indirect call.
template <class Body>
entry repeat(std::string name, Body body, std::function<void()> deliver = {}) {
  const auto run = [body](index times) mutable {
    for (index i = 0; i < times; ++i) {
      body();
      __asm__ volatile("" ::: "memory");
    }
  };
  return {std::move(name), run, std::move(deliver)};
}

/// What a peer's module exports as `bench_peer`.
struct peer {
  std::string (*version)();
  entries (*prepare)(const job&);  ///< Empty if the library has nothing for the job.
};

}  // namespace bench

#define BENCH_EXPORT extern "C" [[gnu::visibility("default")]]
