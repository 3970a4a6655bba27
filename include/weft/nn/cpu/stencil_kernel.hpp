// The inner loop of depthwise convolution and of pooling: each result combines the taps of one
// window, and neighbouring results read neighbouring elements.
#pragma once

#include <limits>
#include <utility>

#include <weft/base/index.hpp>
#include <weft/cpu/long_sums.hpp>
#include <weft/cpu/product/packed_weights.hpp>
#include <weft/simd/simd.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Asks for `out[r * out_stride + j]` to combine, over the planes `c` and the taps `ty` and `tx`,
///
///   in[r * row_step + c * plane_step + ty * tap_down + tx * tap_across + j * col_step]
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
  /// The rows of the weights from one tap to the next, and in all. A plane is one row further.
  index_t filter_down, filter_across, filter_size;
  /// Room for `rows * cols` totals, if a sum has more than `most_plain_taps`.
  double* totals;
  /// With more than one, they have at most `most_additions` taps in all.
  index_t planes = 1, plane_step = 0;
  /// It may be 2 along lines, if the kernel `can_skip_columns`.
  index_t col_step = 1;
};

template <class T>
inline constexpr bool can_skip_columns = sizeof(T) == 4;

/// A window of up to this many taps is always summed in one piece.
inline constexpr index_t most_plain_taps = 128;

template <class T>
struct largest_rule {
  using weight = T;
  static constexpr T identity = -std::numeric_limits<T>::infinity();
  static constexpr bool has_weights = false;
  static constexpr bool has_one_filter = true;
  static constexpr bool is_sum = false;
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
  static constexpr bool has_one_filter = true;
  static constexpr bool is_sum = true;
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
  static constexpr bool is_sum = true;
  static constexpr bool sums_lines_apart = false;

  WEFT_INLINE static auto combine(simd::vec<T> so_far, simd::vec<T> x, simd::vec<T> weights) {
    return simd::fma(x, weights, so_far);
  }
};

template <class T, class Rule>
class stencil_kernel {
 public:
  static void run(const stencil_call<T>& call) {
    if constexpr (Rule::is_sum) {
      if (call.taps_down * call.taps_across > most_plain_taps) return run_in_pieces(call);
    }
    run_piece(call);
  }

 private:
  using vec = simd::vec<T>;
  using weight = typename Rule::weight;
  static constexpr int lanes = simd::width<T>;

  /// Cuts a large window up, so that no running sum takes many taps.
  WEFT_NOINLINE static void run_in_pieces(const stencil_call<T>& whole) {
    const index_t across = lesser(
        whole.taps_across, Rule::sums_lines_apart ? most_plain_taps : built_tuning.most_additions);
    const index_t down =
        Rule::sums_lines_apart ? most_plain_taps : built_tuning.most_additions / across;
    if (whole.taps_down <= down && whole.taps_across <= across) return run_piece(whole);
    stencil_call<T> piece = whole;
    for (index_t ty = 0; ty < whole.taps_down; ty += down) {
      for (index_t tx = 0; tx < whole.taps_across; tx += across) {
        piece.taps_down = lesser(down, whole.taps_down - ty);
        piece.taps_across = lesser(across, whole.taps_across - tx);
        piece.in = whole.in + ty * whole.tap_down + tx * whole.tap_across;
        if constexpr (Rule::has_weights) {
          piece.weights = static_cast<const weight*>(whole.weights) +
                          (ty * whole.filter_down + tx * whole.filter_across) * packed_panel_cols;
        }
        run_piece(piece);
        bank_sums<T>({whole.out, whole.rows, whole.cols, whole.out_stride}, whole.totals,
                     ty == 0 && tx == 0,
                     ty + down >= whole.taps_down && tx + across >= whole.taps_across);
      }
    }
  }

  WEFT_NOINLINE WEFT_FLATTEN static void run_piece(const stencil_call<T>& given) {
    const stencil_call<T> call = given;
    // A tile has enough results to hide the latency of each. Wide ones read memory in longer runs.
    constexpr int rows = Rule::sums_lines_apart ? 1 : 3;
    const index_t whole = call.cols / lanes * lanes;
    if constexpr (can_skip_columns<T> && Rule::has_one_filter) {
      if (call.col_step == 2) {
        run_columns<rows + 1, 1, true, 2>(call, 0, whole);
        return run_columns<rows + 1, 1, false, 2>(call, whole, call.cols);
      }
    }
    const index_t wide = call.cols / (4 * lanes) * (4 * lanes);
    if (!slide(call, wide)) run_columns<rows, 4, true>(call, 0, wide);
    run_columns<rows + 3, 1, true>(call, wide, whole);
    run_columns<rows + 3, 1, false>(call, whole, call.cols);
  }

  /// For filters of three taps across that move by one, which are most depthwise ones. Neighbouring
  /// results then share their loads. It takes the first `cols` columns, or returns false.
  WEFT_INLINE static bool slide(const stencil_call<T>& call, index_t cols) {
    constexpr int rows = 6;
    constexpr int vectors = native::register_bytes == cache_line ? 4 : 2;
    if (Rule::has_one_filter || call.taps_across != 3 || call.tap_across != call.row_step ||
        call.rows < rows)
      return false;
    if constexpr (!Rule::has_one_filter) {
      for (index_t row = 0; row < call.rows; row += rows) {
        for (index_t col = 0; col < cols; col += index_t{vectors} * lanes)
          slide_tile<rows, vectors>(call, lesser(row, call.rows - rows), col);
      }
    }
    return true;
  }

  template <int Rows, int Vectors>
  WEFT_INLINE static void slide_tile(const stencil_call<T>& call, index_t row, index_t col) {
    const auto* weights =
        static_cast<const weight*>(call.weights) + packed_offset(0, col, call.filter_size);
    prefetch_tile<Rows, Vectors>(call, row + 4 * Rows, col);
    vec results[Vectors][Rows];
    WEFT_UNROLL
    for (int i = 0; i < Vectors * Rows; ++i) results[i / Rows][i % Rows] = Rule::identity;
    for (index_t ty = 0; ty < call.taps_down; ++ty) {
      const T* const line = call.in + row * call.row_step + ty * call.tap_down + col;
      WEFT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        vec taps[3];
        WEFT_UNROLL
        for (int tx = 0; tx < 3; ++tx) {
          const index_t tap = ty * call.filter_down + tx * call.filter_across;
          taps[tx] = weights_at<true>(weights + tap * packed_panel_cols, v, lanes);
        }
        WEFT_UNROLL
        for (int i = 0; i < Rows + 2; ++i) {
          const vec x = in_register(simd::load(line + i * call.row_step + v * lanes));
          WEFT_UNROLL
          for (int tx = 0; tx < 3; ++tx) {
            if (i >= tx && i - tx < Rows)
              results[v][i - tx] = Rule::combine(results[v][i - tx], x, taps[tx]);
          }
        }
      }
    }
    WEFT_UNROLL
    for (int i = 0; i < Vectors * Rows; ++i) {
      simd::store(call.out + (row + i / Vectors) * call.out_stride + col + i % Vectors * lanes,
                  results[i % Vectors][i / Vectors]);
    }
  }

  /// The last rows move up until they fill a tile.
  template <int Rows, int Vectors, bool Whole, int Step = 1>
  WEFT_INLINE static void run_columns(const stencil_call<T>& call, index_t first, index_t last) {
    if constexpr (Rows > 1) {
      if (call.rows < Rows) return run_columns<1, Vectors, Whole, Step>(call, first, last);
    }
    for (index_t row = 0; row < call.rows && first < last; row += Rows) {
      for (index_t col = first; col < last; col += index_t{Vectors} * lanes) {
        run_tile<Rows, Vectors, Whole, Step>(call, lesser(row, call.rows - Rows), col,
                                             static_cast<int>(lesser(last - col, lanes)));
      }
    }
  }

  /// g++ would load a vector anew for each use.
  WEFT_INLINE static vec in_register(vec x) {
    x.registers[0] = native::opaque(x.registers[0]);
    return x;
  }

  template <bool Whole, int Step = 1, class E>
  WEFT_INLINE static vec load(const E* from, int count) {
    if constexpr (Step == 2) {
      return simd::even_lanes(simd::load_partial<2 * lanes>(from, 2 * (Whole ? lanes : count) - 1));
    } else {
      return Whole ? simd::load(from) : simd::load_partial(from, count);
    }
  }

  template <bool Whole>
  WEFT_INLINE static vec weights_at(const weight* tap, int v, int count) {
    if constexpr (!Rule::has_weights) {
      return T{0};
    } else if constexpr (Rule::has_one_filter) {
      return static_cast<T>(*tap);
    } else {
      return in_register(load<Whole>(tap + v * lanes, count));
    }
  }

  /// Only a window's last line is new, and tiles read it in an order that hardware does not
  /// foresee.
  template <int Rows, int Vectors>
  WEFT_INLINE static void prefetch_tile(const stencil_call<T>& call, index_t row, index_t col) {
    const index_t first = row * call.row_step + (call.taps_down - 1) * call.tap_down + col;
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      WEFT_UNROLL
      for (index_t at = 0; at < Vectors * native::register_bytes; at += cache_line)
        native::prefetch(call.in, (first + r * call.row_step) * size_of<T> + at);
    }
  }

  template <int Rows, int Vectors, bool Whole, int Step = 1>
  WEFT_INLINE static void run_tile(const stencil_call<T>& call, index_t row, index_t col,
                                   int count) {
    constexpr int size = Rows * Vectors;
    const auto* weights = static_cast<const weight*>(call.weights);
    if constexpr (!Rule::has_one_filter) weights += packed_offset(0, col, call.filter_size);
    if constexpr (Vectors > 1) prefetch_tile<Rows, Vectors>(call, row + 8, col);
    vec results[size];
    vec lines[size];
    WEFT_UNROLL
    for (int i = 0; i < size; ++i) results[i] = lines[i] = Rule::identity;
    constexpr bool has_planes = Rule::has_weights && Rule::has_one_filter;
    for (index_t c = 0; c < (has_planes ? call.planes : 1); ++c) {
      for (index_t ty = 0; ty < call.taps_down; ++ty) {
        const T* const line =
            call.in + row * call.row_step + c * call.plane_step + ty * call.tap_down + col * Step;
        for (index_t tx = 0; tx < call.taps_across; ++tx) {
          const weight* tap = weights;
          if constexpr (Rule::has_weights)
            tap += (c + ty * call.filter_down + tx * call.filter_across) * packed_panel_cols;
          WEFT_UNROLL
          for (int i = 0; i < size; ++i) {
            const T* in = line + tx * call.tap_across + i % Rows * call.row_step + i / Rows * lanes;
            vec& so_far = Rule::sums_lines_apart ? lines[i] : results[i];
            so_far = Rule::combine(so_far, load<Whole, Step>(in, count),
                                   weights_at<Whole>(tap, i / Rows, count));
          }
        }
        if constexpr (Rule::sums_lines_apart) {
          WEFT_UNROLL
          for (int i = 0; i < size; ++i) results[i] = results[i] + std::exchange(lines[i], T{0});
        }
      }
    }
    WEFT_UNROLL
    for (int i = 0; i < size; ++i) {
      T* const out = call.out + (row + i % Rows) * call.out_stride + col + i / Rows * lanes;
      Whole ? simd::store(out, results[i]) : simd::store_partial(out, results[i], count);
    }
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
