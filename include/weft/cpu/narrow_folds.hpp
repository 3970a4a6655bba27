// Tile functions that fold 8- and 16-bit integers in narrower lanes than their results have.
#pragma once

#include <cstdint>

#include <weft/cpu/fold_tile.hpp>
#include <weft/cpu/packed_tile.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Has `type` if the program only widens a narrow value: the same with 32 bits in place of 64.
template <class Program>
struct in_32_bits {};

template <class A, class Term, int Operands, int Constants, int Cost, bool IsWide, class Shared>
requires(sizeof(A) <= 2 && !floating_element<A>) struct in_32_bits<
    program<apply_term<map_op<ops::cast<std::int64_t>, A>, 0, Term>, std::int64_t, Operands,
            Constants, Cost, IsWide, Shared>> {
  using sum = std::conditional_t<std::is_signed_v<A>, std::int32_t, std::uint32_t>;
  using type = program<apply_term<map_op<ops::cast<sum>, A>, 0, Term>, sum, Operands, Constants,
                       Cost, IsWide && (Cost > 4), Shared>;
};

/// No tile is so long that its sums overflow, so only they are widened.
template <class Program, bool AlongRows>
void sum_in_32_bits(const tile& t) {
  static_assert(built_tuning.longest_fold * base_lanes <= 65536 &&
                4 * built_tuning.free_tile_elements <= 65536);
  if constexpr (AlongRows) {
    fold_rows<folds::sum, Program>(t);
  } else {
    fold_columns<folds::sum, Program>(t);
  }
  const auto* const sums = reinterpret_cast<const typename Program::value_type*>(t.out.data);
  // From the back, since the wide sums take the place of the others.
  for (index_t end = AlongRows ? t.rows : t.cols; end > 0;) {
    const index_t first = (end - 1) / base_lanes * base_lanes;
    const auto count = static_cast<int>(std::exchange(end, first) - first);
    const auto wide =
        simd::convert<std::int64_t>(simd::load_partial<base_lanes>(sums + first, count));
    simd::store_partial(reinterpret_cast<std::int64_t*>(t.out.data) + first, wide, count);
  }
}

template <class Program>
requires requires { typename in_32_bits<Program>::type; }
struct fold_functions<folds::sum, Program> {
  static constexpr tile_function rows = &sum_in_32_bits<typename in_32_bits<Program>::type, true>;
  static constexpr tile_function columns =
      &sum_in_32_bits<typename in_32_bits<Program>::type, false>;
};

/// The largest or least of a packed program from column `first` up to `last`. An element may be
/// taken twice, so the last register overlaps the one before.
template <class Fold, class Program, class T = typename Program::value_type>
WEFT_LAYER T packed_extreme(const inputs_for<Program>& in, index_t first, index_t last) {
  using value = packed_computation<typename Program::term, T>;
  constexpr int lanes = simd::packed<T>::lanes;
  auto best = last - first < lanes
                  ? value::template run<true>(in, first, static_cast<int>(last - first))
                  : value::template run<false>(in, last - lanes, lanes);
  for (index_t col = first; col + lanes < last; col += lanes)
    best = Fold::apply(best, value::template run<false>(in, col, lanes));
  return best.fold([](const auto& a, const auto& b) { return Fold::apply(a, b); });
}

/// Finds the first piece of a long row that has the extreme, and then the index within that piece.
template <class Fold, class Program>
requires(Fold::finds_index&& is_packed<
         Program, typename Program::value_type>) struct fold_functions<Fold, Program> {
  using T = typename Program::value_type;
  static constexpr index_t piece = 16 * simd::packed<T>::lanes;

  static void rows(const tile& given) {
    inputs_for<Program> in(given);
    if (given.cols < 4 * piece || !packed_computation<typename Program::term, T>::suits(in))
      return fold_rows<Fold, Program>(given);
    for (index_t row = 0; row < given.rows; ++row) {
      inputs_for<Program> at_row = in.below(row);
      index_t start = 0;
      T best = Fold::template start<T>;
      for (index_t next = 0; next < given.cols; next += piece) {
        const index_t first = lesser(next, given.cols - piece);
        const T found = packed_extreme<Fold, Program>(at_row, first, first + piece);
        if (std::is_base_of_v<folds::max, Fold> ? found <= best : found >= best) continue;
        best = found;
        start = first;
      }
      for (tile_operand& x : at_row.operands) x.data += x.advances ? start * size_of<T> : 0;
      // The indices and their values have planes of their own.
      const tile_operand out{given.out.data + row * size_of<index_t>,
                             given.out.row_stride + row * (size_of<T> - size_of<index_t>), true,
                             memo_role::none};
      fold_rows<Fold, Program>(
          {at_row.operands.begin(), given.constants, 1, piece, out, false, given.first + start});
    }
  }

  static constexpr tile_function columns = &fold_columns<Fold, Program>;
};

template <class Fold, class Program>
requires one_of<Fold, folds::max, folds::min> && is_packed<Program, typename Program::value_type>
struct fold_functions<Fold, Program> {
  using T = typename Program::value_type;
  using value = packed_computation<typename Program::term, T>;
  static constexpr int lanes = simd::packed<T>::lanes;

  WEFT_FLATTEN static void rows(const tile& given) {
    const tile t = given;
    const inputs_for<Program> in(given);
    if (t.cols == 0 || !value::suits(in)) return fold_rows<Fold, Program>(given);
    for (index_t row = 0; row < t.rows; ++row)
      reinterpret_cast<T*>(t.out.data)[row] =
          packed_extreme<Fold, Program>(in.below(row), 0, t.cols);
  }

  WEFT_FLATTEN static void columns(const tile& given) {
    const tile t = given;
    const inputs_for<Program> in(given);
    if (t.cols < lanes || !value::suits(in)) return fold_columns<Fold, Program>(given);
    for (index_t next = 0; next < t.cols; next += lanes) {
      const index_t col = lesser(next, t.cols - lanes);
      simd::packed<T> best(Fold::template start<T>);
      for (index_t row = 0; row < t.rows; ++row)
        best = Fold::apply(best, value::template run<false>(in.below(row), col, lanes));
      best.store(reinterpret_cast<T*>(t.out.data) + col);
    }
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
