// The lane-wise primitives from which all vector maths and all operations are written. Each one
// forwards to its operand's type, so the same code runs on a `vec` and records on a tracing value.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/base/config.hpp>

namespace weft::simd {
inline namespace WEFT_ISA {

/// A `vec`, or a type with the same primitives.
template <class V>
concept numbers = requires {
  typename V::mask_type;
};

template <class V>
concept reals = numbers<V> && std::is_floating_point_v<typename V::value_type>;

/// A `mask`, or what comparing other `numbers` gives.
template <class M>
concept truths = requires {
  typename M::vec_type;
};

/// As many lanes of `U` as `V` has lanes.
template <class V, class U>
using rebind_t = typename V::template rebind<U>;

/// An operand that takes its type from another, and so may be a scalar.
template <class V>
using like = const std::type_identity_t<V>&;

/// The same truths, as a mask for lanes of `U`.
template <class U, truths M>
WEFT_INLINE auto mask_cast(const M& m) {
  return rebind_t<typename M::vec_type, U>::mask_type::from(m);
}

/// `a` where `m` holds, and `b` elsewhere. The mask may come from lanes of any type.
template <truths M, numbers V>
WEFT_INLINE V select(const M& m, const V& a, like<V> b) {
  if constexpr (std::is_same_v<M, typename V::mask_type>) {
    return V::select(m, a, b);
  } else {
    return V::select(V::mask_type::from(m), a, b);
  }
}

/// `select(m, a, 0)`, which on most instruction sets is cheaper.
template <numbers V>
WEFT_INLINE V zero_unless(const typename V::mask_type& m, const V& a) {
  return V::zero_unless(m, a);
}

/// False only if no lane holds, and never for a tracing value. It guards work that changes only
/// the lanes of `m`, so that no result depends on its neighbours.
template <truths M>
WEFT_INLINE bool maybe_any(const M& m) {
  return m.maybe_any();
}

/// `a * b + c`. It rounds once, except on SSE2, which has no such instruction (`V::has_fma`).
template <numbers V>
WEFT_INLINE V fma(const V& a, like<V> b, like<V> c) {
  if constexpr (reals<V>) {
    return V::fma(a, b, c);
  } else {
    return a * b + c;
  }
}

/// `c - a * b`, rounded as `fma` rounds.
template <reals V>
WEFT_INLINE V fnma(const V& a, like<V> b, like<V> c) {
  return V::fnma(a, b, c);
}

template <reals V>
WEFT_INLINE V sqrt(const V& a) {
  return V::sqrt(a);
}

template <numbers V>
WEFT_INLINE V abs(const V& a) {
  return V::abs(a);
}

/// A NaN in either operand gives NaN. Zeros of opposite signs may give either.
template <numbers V>
WEFT_INLINE V minimum(const V& a, like<V> b) {
  return V::minimum(a, b);
}
template <numbers V>
WEFT_INLINE V maximum(const V& a, like<V> b) {
  return V::maximum(a, b);
}

/// `minimum` and `maximum` in one instruction, for a `bound` that is not NaN.
template <numbers V>
WEFT_INLINE V at_most(const V& a, like<V> bound) {
  return V::lesser(bound, a);
}
template <numbers V>
WEFT_INLINE V at_least(const V& a, like<V> bound) {
  return V::greater(bound, a);
}

/// To the nearest whole number, ties to even.
template <reals V>
WEFT_INLINE V round(const V& a) {
  return V::round(a);
}
template <reals V>
WEFT_INLINE V floor(const V& a) {
  return V::floor(a);
}
template <reals V>
WEFT_INLINE V ceil(const V& a) {
  return V::ceil(a);
}
template <reals V>
WEFT_INLINE V trunc(const V& a) {
  return V::trunc(a);
}

/// Converts as `static_cast` does. A floating value beyond an integer's range gives the nearest end
/// of that range, and NaN gives 0, on every instruction set.
template <class U, numbers V>
WEFT_INLINE rebind_t<V, U> convert(const V& a) {
  if constexpr (std::is_same_v<U, typename V::value_type>) {
    return a;
  } else {
    return rebind_t<V, U>::from(a);
  }
}

template <class U, numbers V>
WEFT_INLINE rebind_t<V, U> bit_cast(const V& a) {
  static_assert(sizeof(U) == sizeof(typename V::value_type), "weft::simd::bit_cast: sizes differ");
  return rebind_t<V, U>::from_bits(a);
}

/// `table[index]` in each lane, for a constant table of `size` entries as wide as the indices.
template <class T, numbers V>
WEFT_INLINE rebind_t<V, T> gather(const T* table, int size, const V& index) {
  return rebind_t<V, T>::gather(table, size, index);
}

/// The bits of floating lanes, as unsigned integers.
template <reals V>
WEFT_INLINE auto to_bits(const V& a) {
  return rebind_t<V, std::conditional_t<sizeof(typename V::value_type) == 4, std::uint32_t,
                                        std::uint64_t>>::from_bits(a);
}

/// The sign bit of each lane, in place.
template <reals V>
WEFT_INLINE auto sign_bits(const V& a) {
  using bits = typename decltype(simd::to_bits(a))::value_type;
  return simd::to_bits(a) & (bits{1} << (8 * sizeof(bits) - 1));
}

/// `a`, negated where the sign bit of `b` is set.
template <reals V>
WEFT_INLINE V flip_sign(const V& a, const V& b) {
  return V::from_bits(simd::to_bits(a) ^ simd::sign_bits(b));
}

template <reals V>
WEFT_INLINE V copysign(const V& size, const V& sign) {
  return simd::flip_sign(V::abs(size), sign);
}

}  // namespace WEFT_ISA
}  // namespace weft::simd
