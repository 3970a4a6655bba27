// Moving vectors to and from memory that holds any element type, at any alignment.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include <weft/base/element.hpp>
#include <weft/simd/half.hpp>
#include <weft/simd/lanes.hpp>
#include <weft/simd/types.hpp>

namespace weft::detail::native {
inline namespace WEFT_ISA {

template <class E>
WEFT_INLINE reg<lane_t<E>> load_register(const E* p) {
  if constexpr (std::is_same_v<E, lane_t<E>>) {
    return reg<E>::load_unaligned(p);
  } else if constexpr (sizeof(E) >= 4) {
    return as<lane_t<E>>(load_bytes(p));
  } else if constexpr (std::is_same_v<E, f16> && has_f16) {
    return native::load_f16(p);
  } else if constexpr (half_element<E>) {
    return math::decode<E>(simd::vec<u32>({}, as<u32>(load_widened(p)))).registers[0];
  } else {
    return load_widened(p);
  }
}

template <class E>
WEFT_INLINE void store_register(E* p, reg<lane_t<E>> a) {
  if constexpr (std::is_same_v<E, lane_t<E>>) {
    a.store_unaligned(p);
  } else if constexpr (sizeof(E) >= 4) {
    store_bytes(p, as<u32>(a));
  } else if constexpr (std::is_same_v<E, f16> && has_f16) {
    native::store_f16(p, a);
  } else if constexpr (half_element<E>) {
    store_narrowed(p, as<i32>(math::encode<E>(simd::vec<float>({}, a)).registers[0]));
  } else if constexpr (std::is_same_v<E, bool>) {
    store_narrowed(p, as<i32>(native::lesser(as<u32>(a), reg<u32>(1U))));
  } else {
    store_narrowed(p, a);
  }
}

/// The elements that fill one register.
template <class E>
struct staged {
  static constexpr int lanes = lanes_of<lane_t<E>>;
  E elements[static_cast<std::size_t>(lanes)];
};

/// Copies fewer than `2 * Piece` bytes without calling `memcpy`, which would spill every register.
template <std::size_t Piece, std::size_t Smallest>
WEFT_INLINE void copy_few(void* to, const void* from, std::size_t bytes) {
  if (bytes >= Piece) {
    std::memcpy(to, from, Piece);
    std::memcpy(static_cast<char*>(to) + (bytes - Piece),
                static_cast<const char*>(from) + (bytes - Piece), Piece);
  } else if constexpr (Piece > Smallest) {
    copy_few<Piece / 2, Smallest>(to, from, bytes);
  }
}

/// Fewer than `2 * Piece` bytes, as the low end of a little-endian word.
template <int Piece, int Smallest>
WEFT_INLINE u64 load_word(const char* p, int bytes) {
  if constexpr (Piece < Smallest) {
    return 0;
  } else {
    if (bytes < Piece) return load_word<Piece / 2, Smallest>(p, bytes);
    u64 low = 0;
    u64 high = 0;
    std::memcpy(&low, p, Piece);
    std::memcpy(&high, p + (bytes - Piece), Piece);
    return low | high << 8 * (bytes - Piece);
  }
}

/// Fewer than `Limit` elements, then zeros. The register is put together from words, since a load
/// from a staged copy would wait for its stores.
template <int Limit, class E, int... I>
WEFT_INLINE reg<u64> load_few(const E* elements, int count, std::integer_sequence<int, I...>) {
  constexpr int size = sizeof(E);
  const char* const p = reinterpret_cast<const char*>(elements);
  const int whole = Limit * size > 8 ? count * size & ~7 : 0;
  const u64 last = load_word<(Limit * size < 8 ? 2 : 4), size>(p + whole, count * size - whole);
  const auto word = [&](int at) {
    u64 bits = at == whole ? last : 0;
    if (at + 8 < Limit * size && at < whole) std::memcpy(&bits, p + at, 8);
    return at < Limit * size ? bits : 0;
  };
  return reg<u64>{word(8 * I)...};
}

template <int Limit, class E>
WEFT_INLINE reg<u64> load_few(const E* p, int count) {
  return load_few<Limit>(p, count, std::make_integer_sequence<int, lanes_of<u64>>{});
}

/// The register that starts `first` elements into a run of `count`.
template <class E>
WEFT_INLINE reg<lane_t<E>> load_some(const E* p, int first, int count) {
  if constexpr (has_masked_loads<E>) {
    const auto raw = native::load_masked(p + first, count - first);
    if constexpr (sizeof(E) >= 4) {
      return as<lane_t<E>>(reg<u32>(raw));
    } else {
      return load_register(reinterpret_cast<const E*>(&raw));
    }
  } else {
    if (count - first >= staged<E>::lanes) return load_register(p + first);
    if (count <= first) return reg<lane_t<E>>(lane_t<E>{});
    const reg<u64> raw = load_few<staged<E>::lanes>(p + first, count - first);
    if constexpr (sizeof(E) >= 4) {
      return as<lane_t<E>>(raw);
    } else {
      return load_register(reinterpret_cast<const E*>(&raw));
    }
  }
}

/// As `load_some`, with `fill` in place of the zeros.
template <class E>
WEFT_INLINE reg<lane_t<E>> load_filled(const E* p, int first, int count, lane_t<E> fill) {
  using T = lane_t<E>;
  if constexpr (sizeof(E) < 4) {
    return native::blend(first_lanes<T>(count - first), load_some(p, first, count), reg<T>(fill));
  } else if constexpr (has_masked_loads<E>) {
    return as<T>(native::load_masked_over(as<u32>(reg<T>(fill)), p + first, count - first));
  } else {
    if (count - first >= lanes_of<T>) return load_register(p + first);
    // Lane by lane, since a load from a staged copy would wait for its stores.
    const auto at = [&](int i) { return first + i < count ? static_cast<T>(p[first + i]) : fill; };
    if constexpr (lanes_of<T> == 2) {
      return reg<T>{at(0), fill};
    } else {
      return reg<T>{at(0), at(1), at(2), fill};
    }
  }
}

template <class E>
WEFT_INLINE void store_some(E* p, int first, int count, reg<lane_t<E>> a) {
#if defined(WEFT_ISA_AVX512)
  if constexpr (sizeof(E) >= 4) {
    native::store_masked(p + first, &a, count - first);
  } else {
    staged<E> stage;
    store_register(stage.elements, a);
    native::store_masked(p + first, stage.elements, count - first);
  }
#else
  // AVX2 has masked stores, but AMD's processors take a dozen cycles over one.
  if (count - first >= staged<E>::lanes) return store_register(p + first, a);
  if (count <= first) return;
  staged<E> stage;
  store_register(stage.elements, a);
  copy_few<sizeof stage / 2, sizeof(E)>(p + first, stage.elements,
                                        static_cast<std::size_t>(count - first) * sizeof(E));
#endif
}

template <class V>
struct transfer;

template <class T, int N, int... I>
struct transfer<simd::vec<T, N, std::integer_sequence<int, I...>>> {
  using V = simd::vec<T, N>;
  static constexpr std::ptrdiff_t step = lanes_of<T>;

  template <class E>
  WEFT_INLINE static V load(const E* p) {
    return V{{}, load_register(p + I * step)...};
  }
  template <class E>
  WEFT_INLINE static V load(const E* p, int count) {
    return V{{}, load_some(p, I * lanes_of<T>, count)...};
  }
  template <class E>
  WEFT_INLINE static V load(const E* p, int count, T fill) {
    return V{{}, load_filled(p, I * lanes_of<T>, count, fill)...};
  }
  template <class E>
  WEFT_INLINE static void store(E* p, const V& v) {
    (store_register(p + I * step, v.registers[I]), ...);
  }
  template <class E>
  WEFT_INLINE static void store(E* p, const V& v, int count) {
    (store_some(p, I * lanes_of<T>, count, v.registers[I]), ...);
  }
  template <class E>
  WEFT_INLINE static void stream(E* p, const V& v) {
    (stream_bytes(p + I * step, as<u32>(v.registers[I])), ...);
  }
};

/// What holds `N` elements of type `E`; one register's worth if `N` is 0.
template <class E, int N>
using vec_for = simd::vec<lane_t<E>, N == 0 ? simd::width<lane_t<E>> : N>;

template <class T, int N>
struct counting {
  constexpr counting() {
    for (int i = 0; i < N; ++i) values[i] = static_cast<T>(i);
  }
  T values[static_cast<std::size_t>(N)]{};
};

template <class T, int N>
inline constexpr counting<T, N> lane_numbers;

}  // namespace WEFT_ISA
}  // namespace weft::detail::native

namespace weft::simd {
inline namespace WEFT_ISA {

/// `N` elements, or one register's worth. Narrow integers and `bool` widen to `int32_t`, and
/// 16-bit floats to `float`.
template <int N = 0, class E>
WEFT_INLINE native::vec_for<E, N> load(const E* p) {
  return native::transfer<native::vec_for<E, N>>::load(p);
}

/// The first `count` elements, then zeros. Nothing past them is read.
template <int N = 0, class E>
WEFT_INLINE native::vec_for<E, N> load_partial(const E* p, int count) {
  return native::transfer<native::vec_for<E, N>>::load(p, count);
}

/// The first `count` elements, at least one, and then copies of the first. The spare lanes so
/// repeat the work of a real one, and raise no floating-point flag of their own.
template <int N = 0, class E>
WEFT_INLINE native::vec_for<E, N> load_padded(const E* p, int count) {
  using V = native::vec_for<E, N>;
  if constexpr (detail::half_element<E>) {
    // Widening one more element would cost more than copying a lane.
    const V real = simd::load_partial<N>(p, count);
    return V::select(V::mask_type::first(count), real, V(simd::lane(real, 0)));
  } else {
    return native::transfer<V>::load(p, count, static_cast<detail::lane_t<E>>(*p));
  }
}

/// Integers keep their low bits, `bool` tests against zero, and 16-bit floats round to nearest.
template <class E, int N>
WEFT_INLINE void store(E* p, const vec<detail::lane_t<E>, N>& v) {
  native::transfer<vec<detail::lane_t<E>, N>>::store(p, v);
}

/// Stores the first `count` lanes. Nothing past them is written.
template <class E, int N>
WEFT_INLINE void store_partial(E* p, const vec<detail::lane_t<E>, N>& v, int count) {
  native::transfer<vec<detail::lane_t<E>, N>>::store(p, v, count);
}

/// A store that bypasses the cache where it can. `p` is aligned to a register, and
/// `stream_fence` must follow before another thread reads the elements.
template <class E, int N>
WEFT_INLINE void stream(E* p, const vec<detail::lane_t<E>, N>& v) {
  if constexpr (sizeof(E) >= 4) {
    native::transfer<vec<detail::lane_t<E>, N>>::stream(p, v);
  } else {
    simd::store(p, v);
  }
}

/// Likewise copies the cache line that starts at `to`.
WEFT_INLINE void stream_line(const std::byte* from, std::byte* to) {
  for (index_t at = 0; at < detail::cache_line; at += native::register_bytes)
    native::stream_bytes(to + at, native::load_bytes(from + at));
}

/// Each lane rounded to the nearest `f16` or `bf16`, and still held as a `float`.
template <detail::half_element Half, reals V>
WEFT_INLINE V round_to(const V& x) {
  if constexpr (std::is_same_v<Half, f16> && native::has_f16 && requires { x.registers; }) {
    Half rounded[sizeof(V) / sizeof(float)];
    simd::store(rounded, x);
    return simd::load<V::lanes>(rounded);
  } else {
    return detail::math::decode<Half>(detail::math::encode<Half>(x));
  }
}

using native::prefetch;
using native::stream_fence;

template <int N = 0, element E>
WEFT_INLINE native::vec_for<E, N> splat(E value) {
  return static_cast<detail::lane_t<E>>(value);
}

/// 0, 1, 2 and so on.
template <class T, int N = width<T>>
WEFT_INLINE vec<T, N> iota() {
  return simd::load<N>(native::lane_numbers<T, N>.values);
}

}  // namespace WEFT_ISA
}  // namespace weft::simd
