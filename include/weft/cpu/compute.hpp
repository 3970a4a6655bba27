// The one evaluator of terms: gives the vector at a row and column of a tile.
#pragma once

#include <cstring>
#include <utility>

#include <weft/cpu/tile.hpp>
#include <weft/expr/function.hpp>
#include <weft/plan/terms.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// All the values of a kernel have this many lanes, or a multiple, whatever their types.
inline constexpr int base_lanes = simd::width<float>;
inline constexpr int max_unroll = 4;

/// How many vectors a program works on at once: enough to hide latency, but not so many that
/// values spill or a long formula is slow to compile.
constexpr int unroll_for(int cost, bool is_wide) {
  constexpr bool has_32_registers = simd::active_isa() == "avx512" || simd::active_isa() == "neon";
  const int unroll = cost <= (has_32_registers ? 48 : 12) ? max_unroll : cost <= 256 ? 2 : 1;
  return is_wide && unroll > 1 ? unroll / 2 : unroll;
}

template <class Program>
inline constexpr int group_lanes = unroll_for(Program::cost, Program::is_wide) * base_lanes;

/// Roughly, the cycles that `base_lanes` elements of a stage take in cache.
constexpr double vector_cycles(const planned_stage& stage) {
  return (1 + 0.6 * stage.cost + 0.5 * stage.operands.count) * (stage.is_wide ? 2 : 1);
}

constexpr bool has_bit(std::uint32_t set, int i) { return i < 32 && (set >> i & 1U) != 0; }

/// A copy of a tile's inputs, which the compiler can keep in registers because no store aliases it.
template <int OperandCount, int Constants, std::uint32_t Unforeseen>
struct inputs {
  list<tile_operand, OperandCount> operands;
  list<constant, Constants> constants;

  WEFT_LAYER explicit inputs(const tile& t) {
    WEFT_UNROLL
    for (int i = 0; i < OperandCount; ++i) {
      // Field by field, as they were just written: a wider load would wait for those stores.
      const tile_operand& w = t.operands[i];
      operands[i].data = w.data;
      operands[i].row_stride = w.row_stride;
      operands[i].advances = w.advances;
      operands[i].role = w.role;
    }
    WEFT_UNROLL
    for (int i = 0; i < Constants; ++i) constants[i] = t.constants[i];
  }

  /// Spares a loop its branches: the operands that have a bit repeat one element along a row, and
  /// the others advance. Only those that are `Unforeseen` keep their branch.
  WEFT_LAYER void assume_repeating(std::uint32_t repeating) {
    WEFT_UNROLL
    for (int i = 0; i < OperandCount; ++i)
      if (!has_bit(Unforeseen, i)) operands[i].advances = !has_bit(repeating, i);
  }

  WEFT_LAYER void next_row() {
    WEFT_UNROLL
    for (int i = 0; i < OperandCount; ++i) operands[i].data += operands[i].row_stride;
  }

  WEFT_LAYER inputs below(index_t rows) const {
    inputs moved = *this;
    WEFT_UNROLL
    for (int i = 0; i < OperandCount; ++i) moved.operands[i].data += rows * operands[i].row_stride;
    return moved;
  }

  template <class T>
  WEFT_LAYER T constant_as(int i) const {
    return held_in<T>(constants[i]);
  }
};

/// Whether `inputs::assume_repeating` would be right.
template <class Program>
WEFT_INLINE bool repeats_just(const tile& t, std::uint32_t repeating) {
  for (int i = 0; i < Program::operands; ++i) {
    if (!has_bit(Program::unforeseen, i) && t.operands[i].advances == has_bit(repeating, i))
      return false;
  }
  return true;
}

template <class Program>
using inputs_for = inputs<Program::operands, Program::constants, Program::unforeseen>;

/// Which way a tile function reduces its tile, if it does.
enum class folding { none, along_rows, down_columns };

/// `N` lanes from a row and column. If `Partial`, only the first `count` are real, nothing
/// after them is touched, and the other lanes repeat the first.
template <int N, bool Partial, folding Way = folding::none>
struct spot {
  index_t row;
  index_t col;
  int count = N;
  /// If not 0, each operand prefetches this many rows further down.
  index_t rows_ahead = 0;

  template <class T>
  WEFT_LAYER T* row_of(const tile_operand& w) const {
    return reinterpret_cast<T*>(w.data + row * w.row_stride);
  }

  template <class T>
  WEFT_LAYER simd::vec<lane_t<T>, N> load(const T* p) const {
    if constexpr (Partial) {
      return simd::load_padded<N>(p, count);
    } else {
      return simd::load<N>(p);
    }
  }

  template <class T>
  WEFT_LAYER void store(T* p, const simd::vec<lane_t<T>, N>& lanes) const {
    if constexpr (Partial) {
      simd::store_partial(p, lanes, count);
    } else {
      simd::store(p, lanes);
    }
  }
};

template <index_t Bytes>
WEFT_INLINE void prefetch_lines(const void* base, index_t offset = 0) {
  WEFT_UNROLL
  for (index_t at = 0; at < Bytes; at += cache_line) simd::prefetch(base, offset + at);
}

/// Goes through the first of `tile::upcoming`.
struct prefetcher {
  std::uintptr_t next;

  WEFT_LAYER explicit prefetcher(const tile& t) : next(t.upcoming != nullptr ? *t.upcoming : 0) {}

  /// Prefetches the share that belongs to `N` elements.
  template <int N>
  WEFT_LAYER void advance() {
    if (next == 0) return;
    prefetch_lines<N * size_of<float>>(nullptr, static_cast<index_t>(next));
    next += N * sizeof(float);
  }
};

/// `run(inputs, spot)` gives a term's value.
template <class Term>
struct computation;

template <int Operand, class Stored>
struct computation<load_term<Operand, Stored>> {
  template <class Inputs, int N, bool Partial, folding Way>
  WEFT_LAYER static auto run(const Inputs& in, spot<N, Partial, Way> at) {
    const tile_operand& w = in.operands[Operand];
    const Stored* row = at.template row_of<const Stored>(w);
    if (at.rows_ahead != 0) [[unlikely]] {
      prefetch_lines<N * size_of<Stored>>(row + at.col, at.rows_ahead * w.row_stride);
    }
    // The branch goes the same way for a whole tile, and costs less than a variant for each case.
    return detail::from_lanes<Stored>(w.advances ? at.load(row + at.col) : simd::splat<N>(*row));
  }
};

/// Reading it from one place lets the compiler keep it in a register. Down columns, the tiler sees
/// to it that the operand advances.
template <int Operand, class Stored>
struct computation<steady_term<Operand, Stored>> {
  template <class Inputs, int N, bool Partial, folding Way>
  WEFT_LAYER static auto run(const Inputs& in, spot<N, Partial, Way> at) {
    if constexpr (Way == folding::along_rows) {
      return detail::splat_value<N>(*at.template row_of<const Stored>(in.operands[Operand]));
    } else if constexpr (Way == folding::down_columns) {
      const auto* first = reinterpret_cast<const Stored*>(in.operands[Operand].data);
      return detail::from_lanes<Stored>(at.load(first + at.col));
    } else {
      return computation<load_term<Operand, Stored>>::run(in, at);
    }
  }
};

template <int Constant, class T>
struct computation<constant_term<Constant, T>> {
  template <class Inputs, int N, bool Partial, folding Way>
  WEFT_LAYER static auto run(const Inputs& in, spot<N, Partial, Way> /*at*/) {
    return detail::splat_value<N>(in.template constant_as<T>(Constant));
  }
};

template <int Operand, class T, class Term>
struct computation<memo_term<Operand, T, Term>> {
  template <class Inputs, int N, bool Partial, folding Way>
  WEFT_LAYER static auto run(const Inputs& in, spot<N, Partial, Way> at) {
    const tile_operand& w = in.operands[Operand];
    T* kept = at.template row_of<T>(w) + (w.advances ? at.col : 0);
    // Reuse is so little work that a jump to it would show.
    if (w.role == memo_role::reuse) [[likely]]
      return detail::from_lanes<T>(at.load(kept));
    const auto lanes = detail::to_lanes<T>(computation<Term>::run(in, at));
    if (w.role == memo_role::keep) at.store(kept, lanes);
    return detail::from_lanes<T>(lanes);
  }
};

template <int Operand, class T, class Term>
struct computation<hoistable_term<Operand, T, Term>> {
  template <class Inputs, int N, bool Partial, folding Way>
  WEFT_LAYER static auto run(const Inputs& in, spot<N, Partial, Way> at) {
    if (in.operands[Operand].role == memo_role::reuse) [[unlikely]]
      return computation<load_term<Operand, T>>::run(in, at);
    return detail::from_lanes<T>(detail::to_lanes<T>(computation<Term>::run(in, at)));
  }
};

template <class Op, class... A, class... V>
WEFT_LAYER auto apply_node(const map_op<Op, A...>& /*op*/, int /*count*/, const V&... values) {
  return detail::apply_op<Op, A...>(values...);
}

template <class F, class... T, class... V>
WEFT_LAYER auto apply_node(const vector_function_op<F, T...>& op, int /*count*/,
                           const V&... values) {
  return detail::apply_function<T...>(op.function, values...);
}

template <class T, int N>
struct unpacked {
  list<T, N> elements;

  template <class V>
  WEFT_LAYER explicit unpacked(const V& value) {
    detail::store_value(elements.begin(), value);
  }
};

/// The function never sees the padding of a partial vector.
template <class F, class... T, class... V>
WEFT_LAYER auto apply_node(const scalar_function_op<F, T...>& op, int count, const V&... values) {
  constexpr int lanes = (V::lanes | ...);
  using Result = scalar_result<F, T...>;
  list<Result, lanes> results{};
  [&](const auto&... operands) {
    for (int i = 0; i < count; ++i) results[i] = op.function(operands.elements[i]...);
  }(unpacked<compute_t<T>, lanes>(values)...);
  for (int i = count; i < lanes; ++i) results[i] = results[0];
  return detail::load_value<lanes>(static_cast<const Result*>(results.begin()));
}

/// `apply_node` as a constructor. Unlike a call, braces compute the operands in order, so that a
/// memo is kept before it is reused.
template <class Result>
struct applied {
  Result value;

  template <class Op, class... V>
  WEFT_LAYER applied(const Op& op, int count, const V&... values)
      : value(apply_node(op, count, values...)) {}
};
template <class Op, class... V>
applied(const Op& op, int count, const V&... values)
    -> applied<decltype(apply_node(op, count, values...))>;

template <class Op>
inline constexpr bool has_state = !std::is_empty_v<Op> || !std::is_default_constructible_v<Op>;

template <class Op, int Constant, class Inputs>
WEFT_LAYER decltype(auto) op_in([[maybe_unused]] const Inputs& in) {
  if constexpr (has_state<Op>) {
    return *in.template constant_as<const Op*>(Constant);
  } else {
    return Op{};
  }
}

template <class Op, int Constant, class... Operands>
struct computation<apply_term<Op, Constant, Operands...>> {
  template <class Inputs, int N, bool Partial, folding Way>
  WEFT_LAYER static auto run(const Inputs& in, spot<N, Partial, Way> at) {
    if constexpr (!has_state<Op>) {
      return applied{Op{}, at.count, computation<Operands>::run(in, at)...}.value;
    } else {
      return applied{op_in<Op, Constant>(in), at.count, computation<Operands>::run(in, at)...}
          .value;
    }
  }
};

template <class Term>
struct computation<called_term<Term>> {
  template <class Inputs, int N, bool Partial, folding Way>
  WEFT_LONG_PIECE static auto run(const Inputs& in, spot<N, Partial, Way> at) {
    return computation<Term>::run(in, at);
  }
};

// ---- Shared values

template <int Slot, class T, int N>
struct shared_lanes {
  simd::vec<lane_t<T>, N> lanes{lane_t<T>{}};
};

template <int Slot, class T, int N>
WEFT_LAYER auto& lanes_in(shared_lanes<Slot, T, N>& slot) {
  return slot.lanes;
}

/// A tile's inputs, with the program's shared values at one spot.
template <class Inputs, int N, class Shared>
struct sharing;

template <class Inputs, int N, int... Slot, class... T, output_set... NeededBy, int... Results,
          class... Term>
struct sharing<Inputs, N, type_list<shared_value<Slot, T, NeededBy, Results, Term>...>>
    : shared_lanes<Slot, T, N>... {
  const Inputs& given;
  const decltype(Inputs::operands)& operands;

  /// Computes those that the `active` outputs need.
  template <class Spot>
  WEFT_LAYER sharing(const Inputs& in, [[maybe_unused]] Spot at, [[maybe_unused]] output_set active)
      : given(in), operands(in.operands) {
    [[maybe_unused]] const bool in_order[] = {
        ((active & NeededBy) != 0 &&
         compute<Slot, T>(Term{}, at, std::make_integer_sequence<int, Results>()))...,
        true};
  }

  template <class U>
  WEFT_LAYER U constant_as(int i) const {
    return given.template constant_as<U>(i);
  }

 private:
  template <int First, class U, class Own, class Spot, int... I>
  WEFT_LAYER bool compute(Own /*term*/, [[maybe_unused]] Spot at,
                          std::integer_sequence<int, I...> /*results*/) {
    if constexpr (sizeof...(I) == 1) {
      shared_lanes<First, U, N>::lanes = detail::to_lanes<U>(computation<Own>::run(*this, at));
    } else if constexpr (sizeof...(I) > 1) {
      const auto results = call(Own{}, at);
      (keep(lanes_in<First + I>(*this), std::get<I>(results)), ...);
    }
    return true;
  }

  template <class F, class... A, int Constant, class... Operands, class Spot>
  WEFT_LAYER auto call(apply_term<vector_function_op<F, A...>, Constant, Operands...> /*term*/,
                       Spot at) const {
    return op_in<vector_function_op<F, A...>, Constant>(*this).function.all_results(
        make_element<A, false>(computation<Operands>::run(*this, at))...);
  }

  template <class Lanes, class Result>
  WEFT_LAYER static void keep(Lanes& lanes, const Result& result) {
    using U = typename returned<Result>::type;
    lanes = detail::to_lanes<U>(detail::value_of<U, Lanes>(result));
  }
};

template <int Slot, class T>
struct computation<shared_term<Slot, T>> {
  template <class Inputs, int N, bool Partial, folding Way>
  WEFT_LAYER static auto run(const Inputs& in, spot<N, Partial, Way> /*at*/) {
    return detail::from_lanes<T>(static_cast<const shared_lanes<Slot, T, N>&>(in).lanes);
  }
};

/// What the terms of a program read at a spot.
template <class Program, int N, bool Partial, folding Way>
WEFT_LAYER decltype(auto) inputs_at(const inputs_for<Program>& in, spot<N, Partial, Way> at,
                                    output_set active = 1) {
  if constexpr (std::is_same_v<typename Program::shared, type_list<>>) {
    return in;
  } else {
    return sharing<inputs_for<Program>, N, typename Program::shared>(in, at, active);
  }
}

/// The program's value, as the lanes of a `To`.
template <class Program, class To, class Spot>
WEFT_LAYER auto compute_as(const inputs_for<Program>& in, Spot at) {
  const auto value = computation<typename Program::term>::run(inputs_at<Program>(in, at), at);
  return detail::to_lanes<To>(detail::convert_value<To, typename Program::value_type>(value));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
