// Operations that look across the lanes of a vector.
#pragma once

#include <weft/simd/primitives.hpp>
#include <weft/simd/types.hpp>

namespace weft::simd {
inline namespace WEFT_ISA {

template <class T, int N>
WEFT_INLINE bool any(const mask<T, N>& m) {
  return m.any();
}

template <class T, int N>
WEFT_INLINE bool all(const mask<T, N>& m) {
  return !(~m).any();
}

/// The lanes below `count`, which may be negative or above `N`.
template <class T, int N = width<T>>
WEFT_INLINE mask<T, N> first_lanes(int count) {
  return mask<T, N>::first(count);
}

/// Lanes `I * M` up to `(I + 1) * M`.
template <int M, int I, class T, int N>
WEFT_INLINE vec<T, M> part(const vec<T, N>& v) {
  static_assert(I >= 0 && (I + 1) * M <= N, "weft::simd::part: the vector has no such part");
  return vec<T, M>::template part_of<I * M>(v);
}

/// Every other lane of two registers, from the first.
WEFT_INLINE vec<float> even_lanes(const vec<float, 2 * width<float>>& v) {
  using native::u64;
  return vec<float>({}, native::as<float>(native::narrow(native::as<u64>(v.registers[0]),
                                                         native::as<u64>(v.registers[1]))));
}

template <class T, int N>
WEFT_INLINE T lane(const vec<T, N>& v, int i) {
  T values[sizeof(native::reg<T>) / sizeof(T)];
  v.registers[i / width<T>].store_unaligned(values);
  return values[i % width<T>];
}

template <class T, int N>
WEFT_INLINE bool lane(const mask<T, N>& m, int i) {
  return simd::lane(simd::select(m, vec<T, N>(T{1}), T{0}), i) != 0;
}

}  // namespace WEFT_ISA
}  // namespace weft::simd

namespace weft::detail::native {
inline namespace WEFT_ISA {

template <int First, int Count, class T, int N, class F>
WEFT_INLINE simd::vec<T> fold_registers(const simd::vec<T, N>& v, const F& f) {
  if constexpr (Count == 1) {
    return simd::vec<T>({}, v.registers[First]);
  } else {
    return f(fold_registers<First, Count / 2>(v, f),
             fold_registers<First + Count / 2, Count - Count / 2>(v, f));
  }
}

template <int Bytes, class T, class F>
WEFT_INLINE T fold_within(const simd::vec<T>& v, const F& f) {
  if constexpr (Bytes < static_cast<int>(sizeof(T))) {
    return simd::lane(v, 0);
  } else {
    const simd::vec<T> other({}, as<T>(swap_neighbours<Bytes>(as<u32>(v.registers[0]))));
    return fold_within<Bytes / 2, T>(f(v, other), f);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::native

namespace weft::simd {
inline namespace WEFT_ISA {

/// Combines all lanes in a fixed, balanced tree. `f` takes and returns one-register vectors.
template <class T, int N, class F>
WEFT_INLINE T fold_lanes(const vec<T, N>& v, const F& f) {
  return native::fold_within<native::register_bytes / 2, T>(
      native::fold_registers<0, N / width<T>>(v, f), f);
}

}  // namespace WEFT_ISA
}  // namespace weft::simd
