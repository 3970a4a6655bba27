// The tile function of a map whose values all have one narrow integer type. A register then holds
// two or four times as many as in the 32-bit lanes that other formulas use.
#pragma once

#include <limits>
#include <utility>

#include <weft/cpu/map_tile.hpp>
#include <weft/ops/ops.hpp>
#include <weft/simd/packed.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class Op, class... Known>
concept one_of = (std::is_same_v<Op, Known> || ...);

/// Has `run` if the term can be computed in packed lanes of `T`, and `suits`, which says whether
/// the values of its scalars allow that.
template <class Term, class T>
struct packed_computation {
  static constexpr bool exists = false;
};

struct packed_leaf {
  template <class Inputs>
  WEFT_LAYER static bool suits(const Inputs& /*in*/) {
    return true;
  }
};

template <int Operand, class T>
struct packed_computation<load_term<Operand, T>, T> : packed_leaf {
  static constexpr bool exists = true;

  template <bool Partial, class Inputs>
  WEFT_LAYER static simd::packed<T> run(const Inputs& in, index_t col, int count) {
    const T* row = reinterpret_cast<const T*>(in.operands[Operand].data);
    if (!in.operands[Operand].advances) return *row;
    return Partial ? simd::packed<T>::load_few(row + col, count) : simd::packed<T>::load(row + col);
  }
};

/// A scalar of a wider type is one that `minimum`, `maximum` or `clip` clamps.
template <int Constant, class S, class T>
struct packed_computation<constant_term<Constant, S>, T> : packed_leaf {
  static constexpr bool exists = std::is_same_v<S, T> || std::is_same_v<S, std::int32_t>;

  template <bool Partial, class Inputs>
  WEFT_LAYER static simd::packed<T> run(const Inputs& in, index_t /*col*/, int /*count*/) {
    using limits = std::numeric_limits<T>;
    return static_cast<T>(
        clamped(in.template constant_as<S>(Constant), limits::min(), limits::max()));
  }
};

template <class Op, class... A, class... Operands, class T>
struct packed_computation<apply_term<map_op<Op, A...>, 0, Operands...>, T> {
  static constexpr bool exists =
      one_of<Op, ops::add, ops::subtract, ops::multiply, ops::minimum, ops::maximum, ops::clip,
             ops::bit_and, ops::bit_or, ops::bit_xor, ops::bit_not> &&
      ((std::is_same_v<A, T> || operand_type_of<A>.is_weak) && ...) &&
      std::is_same_v<result_t<Op, A...>, T> && (packed_computation<Operands, T>::exists && ...);

  template <class Inputs>
  WEFT_LAYER static bool suits(const Inputs& in) {
    return (packed_computation<Operands, T>::suits(in) && ...);
  }

  template <bool Partial, class Inputs>
  WEFT_LAYER static simd::packed<T> run(const Inputs& in, index_t col, int count) {
    return Op::apply(packed_computation<Operands, T>::template run<Partial>(in, col, count)...);
  }
};

template <one_of<ops::floor_divide, ops::remainder> Op, class B, class Dividend, int Constant,
          class S, class T>
struct packed_computation<apply_term<map_op<Op, T, B>, 0, Dividend, constant_term<Constant, S>>,
                          T> {
  using dividend = packed_computation<Dividend, T>;
  static constexpr bool exists = dividend::exists &&
                                 packed_computation<constant_term<Constant, S>, T>::exists &&
                                 std::is_same_v<result_t<Op, T, B>, T>;

  template <class Inputs>
  WEFT_LAYER static bool suits(const Inputs& in) {
    const S divisor = in.template constant_as<S>(Constant);
    return divisor > 0 && std::in_range<T>(divisor) && dividend::suits(in);
  }

  template <bool Partial, class Inputs>
  WEFT_LAYER static simd::packed<T> run(const Inputs& in, index_t col, int count) {
    const auto x = dividend::template run<Partial>(in, col, count);
    const auto divisor = static_cast<T>(in.template constant_as<S>(Constant));
    const auto quotient = x.floor_divided(divisor);
    return std::is_same_v<Op, ops::remainder> ? x - quotient * divisor : quotient;
  }
};

template <class Program, class Out>
concept is_packed = simd::has_packed && integer_element<Out> && sizeof(Out) <= 2 &&
                    std::is_same_v<typename Program::value_type,
                                   Out>&& packed_computation<typename Program::term, Out>::exists;

template <class Program, class T>
WEFT_FLATTEN WEFT_NOINLINE void packed_tile(const tile& given) {
  using value = packed_computation<typename Program::term, T>;
  constexpr int lanes = simd::packed<T>::lanes;
  const tile t = given;
  inputs_for<Program> in(given);
  if (!value::suits(in)) return map_tile<Program, T>(given);
  const index_t last = t.cols - lanes;
  for (index_t row = 0; row < t.rows && t.cols > t.first; ++row) {
    if (row > 0) in.next_row();
    T* const out = reinterpret_cast<T*>(t.out.data + row * t.out.row_stride);
    if (last < t.first) {
      const auto count = static_cast<int>(t.cols - t.first);
      value::template run<true>(in, t.first, count).store_few(out + t.first, count);
      continue;
    }
    // The last register overlaps the one before, so in place it must be read first.
    const auto end = value::template run<false>(in, last, lanes);
    WEFT_UNROLL_BY_4
    for (index_t col = t.first; col < last; col += lanes)
      value::template run<false>(in, col, lanes).store(out + col);
    end.store(out + last);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
