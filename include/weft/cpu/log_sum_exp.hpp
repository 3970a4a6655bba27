// The tile functions of `logsumexp`. The elements of a piece of the tile are computed once, and two
// plain folds then read them from the first-level cache: one for the largest element, and one for
// the sum.
#pragma once

#include <cstdint>
#include <cstring>

#include <weft/cpu/fold_tile.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/transcendental.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Calls `f(spot, sums, largest)` for each vector of `count` partial results.
template <class T, class F>
WEFT_LAYER void for_each_pair(std::byte* partials, index_t plane, index_t count, F f) {
  for (index_t i = 0; i < count; i += base_lanes) {
    f(spot<base_lanes, true>{0, i, static_cast<int>(lesser(count - i, base_lanes))},
      reinterpret_cast<T*>(partials) + i, reinterpret_cast<T*>(partials + plane) + i);
  }
}

/// A `merge_function`.
template <class T>
WEFT_FLATTEN WEFT_ENGINE void merge_log_sums(std::byte* into, const std::byte* later, index_t plane,
                                             index_t count) {
  for_each_pair<T>(into, plane, count, [&](auto at, T* sums, T* largest) {
    const auto a = at.load(largest);
    const auto b = at.load(reinterpret_cast<const T*>(later + plane) + at.col);
    const auto both = simd::maximum(a, b);
    const auto sum = at.load(sums) * folds::log_sum_exp::term(a, both);
    const auto later_sum = at.load(reinterpret_cast<const T*>(later) + at.col);
    at.store(sums, simd::fma(later_sum, folds::log_sum_exp::term(b, both), sum));
    at.store(largest, both);
  });
}

/// A `finish_function`.
template <class T>
WEFT_FLATTEN WEFT_ENGINE void finish_log_sums(std::byte* partials, index_t plane, index_t count) {
  for_each_pair<T>(partials, plane, count, [](auto at, T* sums, const T* largest) {
    at.store(sums, folds::log_sum_exp::finish(at.load(sums), at.load(largest)));
  });
}

template <class T>
class log_sum_pieces {
 public:
  /// `map` computes the elements, unless they lie in the first operand. `moved` has room for the
  /// tile's operands.
  log_sum_pieces(const tile& t, bool is_down, tile_function map, table<tile_operand> moved)
      : tile_(t), is_down_(is_down), map_(map), moved_(moved) {}

  void run() {
    const index_t kept = is_down_ ? tile_.cols : tile_.rows;
    const index_t folded = is_down_ ? tile_.rows : tile_.cols;
    const index_t unit = is_down_ ? base_lanes : 1;
    const index_t length = clamped(folded, 1, piece_size() / unit);
    const index_t most = lesser(piece_size() / length / unit * unit, most_results);
    for (index_t first = 0; first < kept; first += most) {
      const index_t count = lesser(most, kept - first);
      for (index_t done = 0; done == 0 || done < folded; done += length) {
        const stretch results{static_cast<int>(first), static_cast<int>(count)};
        const stretch elements{static_cast<int>(done),
                               static_cast<int>(lesser(length, folded - done))};
        fold_piece(is_down_ ? elements : results, is_down_ ? results : elements,
                   done == 0 ? total_ : later_);
        if (done > 0) merge_log_sums<T>(total_, later_, plane, count);
      }
      for (const index_t k : {0, 1}) {
        std::memcpy(tile_.out.data + k * tile_.out.row_stride + first * size_of<T>,
                    total_ + k * plane, static_cast<std::size_t>(count) * sizeof(T));
      }
    }
  }

 private:
  static constexpr index_t capacity = 16384 / size_of<T>;
  static constexpr index_t most_results = 256;
  static constexpr index_t plane = most_results * size_of<T>;

  using element = load_term<0, T>;
  using measured = apply_term<map_op<ops::subtract, T, T>, 0, element, steady_term<1, T>>;
  using find_largest = fold_functions<folds::max, program<element, T, 1, 0, 2, sizeof(T) == 8>>;
  using add_terms = fold_functions<folds::sum, program<apply_term<map_op<ops::exp, T>, 0, measured>,
                                                       T, 2, 0, 16, sizeof(T) == 8>>;

  /// Rows that need no buffer come in larger pieces, which spreads the cost of merging them.
  index_t piece_size() const { return map_ == nullptr && !is_down_ ? 4 * capacity : capacity; }

  /// Where the elements of a piece lie.
  tile_operand compute(stretch rows, stretch cols) {
    for (int k = 0; k < moved_.size; ++k) {
      moved_[k] = tile_.operands[k];
      moved_[k].data += rows.first * moved_[k].row_stride;
    }
    if (map_ == nullptr) {
      tile_operand given = moved_[0];
      given.data += given.advances ? cols.first * size_of<T> : 0;
      return given;
    }
    // The map counts columns from the tile's first.
    const auto start = reinterpret_cast<std::uintptr_t>(values_) -
                       static_cast<std::uintptr_t>(cols.first) * sizeof(T);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    tile_operand out{reinterpret_cast<std::byte*>(start), cols.count * size_of<T>, true,
                     memo_role::none};
    if (rows.count > 0 && cols.count > 0)
      map_({moved_.items, tile_.constants, rows.count, cols.end(), out, false, cols.first});
    out.data = values_;
    return out;
  }

  void fold_piece(stretch rows, stretch cols, std::byte* partials) {
    const tile_operand read[] = {compute(rows, cols),
                                 {origins_, is_down_ ? 0 : size_of<T>, is_down_, memo_role::none}};
    tile piece{read,  nullptr, rows.count, cols.count, {partials + plane, 0, true, memo_role::none},
               false, 0};
    (is_down_ ? find_largest::columns : find_largest::rows)(piece);
    for_each_pair<T>(partials, plane, is_down_ ? cols.count : rows.count,
                     [&](auto at, T* /*sums*/, const T* largest) {
                       at.store(reinterpret_cast<T*>(origins_) + at.col,
                                folds::log_sum_exp::origin(at.load(largest)));
                     });
    piece.out.data = partials;
    const std::uintptr_t next[] = {tile_.streams && moved_.size > 0 ? after(rows, cols) : 0, 0};
    // The slower fold is the one to prefetch.
    piece.upcoming = next;
    piece.streams = tile_.streams && map_ == nullptr;
    (is_down_ ? add_terms::columns : add_terms::rows)(piece);
  }

  /// Where the first operand has the next piece, if that is one run of memory.
  std::uintptr_t after(stretch rows, stretch cols) const {
    const tile_operand& lead = moved_[0];
    const bool is_one_run =
        lead.advances && (tile_.rows == 1 || lead.row_stride == tile_.cols * size_of<float>);
    const index_t bytes = (rows.count - 1) * lead.row_stride + cols.end() * size_of<float>;
    return is_one_run
               ? reinterpret_cast<std::uintptr_t>(lead.data) + static_cast<std::uintptr_t>(bytes)
               : 0;
  }

  const tile& tile_;
  bool is_down_;
  tile_function map_;
  table<tile_operand> moved_;
  alignas(cache_line) std::byte values_[capacity * size_of<T>];
  alignas(cache_line) std::byte origins_[plane];
  alignas(cache_line) std::byte total_[2 * plane];
  alignas(cache_line) std::byte later_[2 * plane];
};

template <class T>
WEFT_NOINLINE WEFT_ENGINE void fold_log_sums(const tile& t, bool is_down, tile_function map,
                                             table<tile_operand> moved) {
  log_sum_pieces<T>(t, is_down, map, moved).run();
}
WEFT_PREBUILT(fold_log_sums<float>);
WEFT_PREBUILT(merge_log_sums<float>);
WEFT_PREBUILT(finish_log_sums<float>);
WEFT_PREBUILT(fold_log_sums<double>);
WEFT_PREBUILT(merge_log_sums<double>);
WEFT_PREBUILT(finish_log_sums<double>);

template <class T, int OperandCount, tile_function Map, bool IsDown>
void log_sum_tile(const tile& t) {
  list<tile_operand, OperandCount> moved;
  fold_log_sums<T>(t, IsDown, Map, {moved.begin(), OperandCount});
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
