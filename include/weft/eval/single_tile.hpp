// Runs a small chain or row reduction over vectors and matrices as a single tile, with none of the
// general set-up. It is compiled once, and calls the same tile functions.
#pragma once

#include <cstdint>
#include <cstring>

#include <weft/eval/bind.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class single_tile {
 public:
  single_tile(const plan_code& code, const argument* arguments, const destination& dest)
      : steps_(*code.steps), code_(code.stages), arguments_(arguments), dest_(dest) {}

  /// Returns false, having written nothing, if the sizes or the layout do not suit.
  bool run() { return steps_.stages.size == 1 ? run_map() : run_fold(); }

 private:
  /// Elements on two axes. Along an axis of size 1 the stride is 0.
  struct matrix {
    const std::byte* data;
    index_t bytes;
    index_t rows = 1, cols = 1;
    index_t down = 0, across = 0;

    matrix(const void* first, dtype type, const index_t* shape, const index_t* strides, int rank)
        : data(static_cast<const std::byte*>(first)), bytes(bytes_of(type)) {
      if (rank > 0) cols = shape[rank - 1];
      if (rank > 1) rows = shape[0];
      if (cols != 1) across = strides[rank - 1];
      if (rows != 1) down = strides[0];
    }

    bool has_rows() const { return (across == 0 || across == 1) && down >= 0; }
    std::uintptr_t low() const { return reinterpret_cast<std::uintptr_t>(data); }
    std::uintptr_t high() const {
      return low() +
             static_cast<std::uintptr_t>(((rows - 1) * down + (cols - 1) * across + 1) * bytes);
    }
    window opened() const {
      return {const_cast<std::byte*>(data), down * bytes, across != 0, memo_role::none};
    }
  };

  static constexpr int most_inputs = 16;
  static constexpr index_t most_results = 128;

  matrix leaf(int k) const {
    const planned_operand& x = steps_.operands[k];
    const argument& given = arguments_[x.node];
    return {given.data, x.type, given.shape, given.strides, steps_.nodes[x.node].shape.rank};
  }

  /// Short rows fill no vector, so many of them are better served by the general loops.
  static bool is_small(const planned_stage& s, index_t rows, index_t cols) {
    const double vectors = static_cast<double>(rows * ceil_div(cols, base_lanes));
    return rows > 0 && cols > 0 && (cols >= base_lanes || rows <= most_results) &&
           vectors * vector_cycles(s) < 2 * cycles_per_worker &&
           greater(s.operands.count, s.constants.count) <= most_inputs;
  }

  tile open(const planned_stage& s, index_t rows, index_t cols, window out) {
    for (int k = 0; k < s.constants.count; ++k) {
      constants_[k] = cell_for(steps_, arguments_, s.constants.first + k);
    }
    return {windows_.begin(), constants_.begin(), rows, cols, out, false, 0};
  }

  bool run_map() {
    const planned_stage& s = steps_.stages[0];
    if (dest_.rank > 2 || code_[0].map == nullptr) return false;
    const matrix out(dest_.data, dest_.type, dest_.shape, dest_.strides, dest_.rank);
    if (!is_small(s, out.rows, out.cols) || out.across != 1 ||
        (out.rows > 1 && out.down < out.cols))
      return false;
    for (int k = 0; k < s.operands.count; ++k) {
      const matrix x = leaf(k);
      const bool is_apart = x.high() <= out.low() || out.high() <= x.low();
      const bool is_same =
          x.data == out.data && x.bytes == out.bytes && x.down == out.down && x.across == 1;
      if (!x.has_rows() || !(is_apart || is_same)) return false;
      windows_[k] = x.opened();
    }
    tile whole = open(s, out.rows, out.cols, out.opened());
    map_aligned(code_[0].map, whole, out.bytes);
    return true;
  }

  /// All is read before anything is written, so overlap does not matter.
  bool run_fold() {
    const planned_stage& root = steps_.stages[0];
    const planned_stage& fold = steps_.stages[1];
    const int rank = steps_.nodes[fold.space].shape.rank;
    const index_t* shape = arguments_[fold.space].shape;
    const bool keeps_rows = domain(fold.outer) != 0;
    const index_t rows = keeps_rows ? shape[0] : 1;
    const index_t cols = keeps_rows ? shape[1] : count_of(shape, rank);
    if (!is_small(fold, rows, cols) || !is_small(root, 1, rows) || rows > most_results ||
        cols > longest_fold || count_of(dest_.shape, dest_.rank) != rows ||
        !is_row_major(dest_.shape, dest_.strides, dest_.rank)) {
      return false;
    }
    for (int k = 0; k < fold.operands.count; ++k) {
      const matrix x = leaf(fold.operands.first + k);
      const bool is_one_row = x.rows * x.cols == 1 || (x.rows * x.cols == cols && x.across == 1 &&
                                                       (x.rows == 1 || x.down == x.cols));
      if (!(keeps_rows ? x.has_rows() : is_one_row)) return false;
      windows_[k] = x.opened();
    }
    constexpr index_t plane = most_results * size_of<index_t>;
    alignas(cache_line) std::byte results[2 * plane];
    code_[1].fold_rows(open(fold, rows, cols, {results, plane, true, memo_role::none}));

    auto* out = static_cast<std::byte*>(const_cast<void*>(dest_.data));
    if (code_[0].map == nullptr) {
      std::memcpy(out, results, static_cast<std::size_t>(rows * bytes_of(dest_.type)));
    } else {
      for (int k = 0; k < root.operands.count; ++k)
        windows_[k] = {results, 0, true, memo_role::none};
      code_[0].map(open(root, 1, rows, {out, 0, true, memo_role::none}));
    }
    return true;
  }

  const plan& steps_;
  const stage_code* code_;
  const argument* arguments_;
  const destination& dest_;
  list<window, most_inputs> windows_;
  list<constant, most_inputs> constants_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
