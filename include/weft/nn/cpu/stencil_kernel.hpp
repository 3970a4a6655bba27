// The inner loop of depthwise convolution and of pooling: each result combines the taps of one
// window, and neighbouring results read neighbouring elements.
#pragma once

#include <limits>

#include <weft/cpu/product/packed_weights.hpp>
#include <weft/simd/simd.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Asks for `out[r * out_stride + j]` to combine, over the taps `ty` and `tx`,
///
///   in[r * row_step + ty * tap_down + tx * tap_across + j]
///
/// `weights` are those of the first tap and column, in the layout of packed_weights.hpp.
template <class T>
struct stencil_call {
  const T* in;
  index_t rows, cols, row_step;
  index_t taps_down, taps_across, tap_down, tap_across;
  T* out;
  index_t out_stride;
  const void* weights;
  /// The taps in a whole line of the weights, and in all their lines.
  index_t filter_width, filter_size;
};

template <class T>
struct largest_rule {
  using weight = T;
  static constexpr T identity = -std::numeric_limits<T>::infinity();
  static constexpr bool has_weights = false;
  static constexpr bool sums_lines_apart = false;

  WEFT_INLINE static auto combine(simd::vec<T> so_far, simd::vec<T> x, simd::vec<T> /*weight*/) {
    return simd::maximum(so_far, x);
  }
};

template <class T>
struct total_rule {
  using weight = T;
  static constexpr T identity = 0;
  static constexpr bool has_weights = false;
  /// A window may be a whole image, which one running sum would add up poorly.
  static constexpr bool sums_lines_apart = true;

  WEFT_INLINE static auto combine(simd::vec<T> so_far, simd::vec<T> x, simd::vec<T> /*weight*/) {
    return so_far + x;
  }
};

/// With `OneFilter`, all columns share the weights of the first.
template <class T, class Weight, bool OneFilter>
struct filter_rule {
  using weight = Weight;
  static constexpr T identity = 0;
  static constexpr bool has_weights = true;
  static constexpr bool has_one_filter = OneFilter;
  static constexpr bool sums_lines_apart = false;

  WEFT_INLINE static auto combine(simd::vec<T> so_far, simd::vec<T> x, simd::vec<T> weights) {
    return simd::fma(x, weights, so_far);
  }
};

template <class T, class Rule>
class stencil_kernel {
 public:
  WEFT_NOINLINE WEFT_FLATTEN static void run(const stencil_call<T>& call) {
    // Enough rows at once to hide the latency of an addition. The last few move up until they fit.
    constexpr int many = Rule::sums_lines_apart ? 4 : 6;
    if (call.rows < many) {
      for (index_t row = 0; row < call.rows; ++row) run_rows<1>(call, row);
    } else {
      for (index_t row = 0; row < call.rows; row += many) {
        run_rows<many>(call, lesser(row, call.rows - many));
      }
    }
  }

 private:
  using vec = simd::vec<T>;
  static constexpr int lanes = simd::width<T>;

  template <int Rows>
  WEFT_INLINE static void run_rows(const stencil_call<T>& call, index_t row) {
    index_t col = 0;
    for (; col + lanes <= call.cols; col += lanes) run_tile<Rows, true>(call, row, col, lanes);
    if (col < call.cols) run_tile<Rows, false>(call, row, col, static_cast<int>(call.cols - col));
  }

  template <bool Whole, class E>
  WEFT_INLINE static vec load(const E* from, int count) {
    return Whole ? simd::load(from) : simd::load_partial(from, count);
  }

  template <bool Whole>
  WEFT_INLINE static vec weights_at(const stencil_call<T>& call, index_t tap, index_t col,
                                    int count) {
    const auto* first = static_cast<const typename Rule::weight*>(call.weights);
    if constexpr (!Rule::has_weights) {
      return T{0};
    } else if constexpr (Rule::has_one_filter) {
      return static_cast<T>(first[tap * packed_panel_cols]);
    } else {
      return load<Whole>(first + packed_offset(0, col, call.filter_size) + tap * packed_panel_cols,
                         count);
    }
  }

  template <int Rows, bool Whole>
  WEFT_INLINE static void run_tile(const stencil_call<T>& call, index_t row, index_t col,
                                   int count) {
    const index_t row_step = call.row_step;
    vec results[Rows];
    vec lines[Rows];
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) results[r] = lines[r] = Rule::identity;
    for (index_t ty = 0; ty < call.taps_down; ++ty) {
      for (index_t tx = 0; tx < call.taps_across; ++tx) {
        const vec weights = weights_at<Whole>(call, ty * call.filter_width + tx, col, count);
        const T* in = call.in + row * row_step + ty * call.tap_down + tx * call.tap_across + col;
        WEFT_UNROLL
        for (int r = 0; r < Rows; ++r) {
          vec& so_far = Rule::sums_lines_apart ? lines[r] : results[r];
          so_far = Rule::combine(so_far, load<Whole>(in + r * row_step, count), weights);
        }
      }
      WEFT_UNROLL
      for (int r = 0; r < Rows && Rule::sums_lines_apart; ++r) {
        results[r] = results[r] + lines[r];
        lines[r] = Rule::identity;
      }
    }
    T* const out = call.out + row * call.out_stride + col;
    const index_t out_stride = call.out_stride;
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      Whole ? simd::store(out + r * out_stride, results[r])
            : simd::store_partial(out + r * out_stride, results[r], count);
    }
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
