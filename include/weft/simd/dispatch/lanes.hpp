// Vectors for kernels that are chosen at run time, and the parts that need no intrinsics.
//
// A *target* is an instruction set. It has `level`, `registers`, `lanes<T>`, and
// `enter<Kernel>(args)`, which runs `Kernel::run<target>(args)` compiled for that set.
// `lanes<T>` has `vec`, `width` and these functions:
//
//   zero(v)  splat(v, p)  load(v, p)  store(p, v)
//   load_first(v, p, n)  store_first(p, v, n)    touch only n <= width elements; the rest load as 0
//   add(sum, v)  multiply_add(sum, a, b)         sum += v;  sum += a * b
//   sum_each(p, a, b, c, d)                      p[0..3] = the sum of the lanes of a, b, c and d
//   transpose(rows)                              of `width` vectors; not every target has it
//
// `lanes<float>` also loads `f16` and `bf16`. Vectors travel by reference, since a caller compiled
// for a narrower set would pass them by value in the wrong registers.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>

#if defined(__GNUC__)
#define WEFT_TARGET_AVX2 [[gnu::target("avx2,fma,f16c")]]
#define WEFT_TARGET_AVX512 [[gnu::target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")]]
#else
#define WEFT_TARGET_AVX2
#define WEFT_TARGET_AVX512
#endif

// For x86: g++ would load a vector anew for each row that it meets, which makes loads the limit.
#if defined(__GNUC__) && !defined(__clang__)
#define WEFT_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define WEFT_IN_REGISTER(vector)
#endif

namespace weft::detail {
inline namespace WEFT_ISA {
namespace dispatch {

/// Prefetches run past the ends of arrays, where only an integer may point.
WEFT_INLINE index_t address_of(const void* p) { return reinterpret_cast<std::intptr_t>(p); }

WEFT_INLINE void prefetch([[maybe_unused]] index_t address) {
#if defined(__GNUC__)
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
#endif
}

/// `load_first` where there is no masked load.
template <class Lanes, class S>
WEFT_INLINE void load_through_buffer(typename Lanes::vec& v, const S* from, index_t count) {
  if (count == Lanes::width) return Lanes::load(v, from);
  S buffer[Lanes::width] = {};
  for (index_t i = 0; i < Lanes::width; ++i) {
    if (i < count) buffer[i] = from[i];
  }
  Lanes::load(v, buffer);
}

/// `store_first` where there is no masked store.
template <class Lanes, class T>
WEFT_INLINE void store_through_buffer(T* to, const typename Lanes::vec& v, index_t count) {
  T buffer[Lanes::width];
  Lanes::store(buffer, v);
  for (index_t i = 0; i < Lanes::width; ++i) {
    if (i < count) to[i] = buffer[i];
  }
}

/// Integers on any target, in the compiler's own vector type, or one at a time if it has none.
/// The lanes are unsigned so that they wrap.
template <class T, int Bytes>
struct integer_lanes {
  using lane = std::make_unsigned_t<T>;
#if defined(__GNUC__)
  using vec [[gnu::vector_size(Bytes)]] = lane;
  static constexpr index_t width = Bytes / size_of<T>;
#else
  using vec = lane;
  static constexpr index_t width = 1;
#endif

  WEFT_INLINE static void zero(vec& v) { v = vec{}; }
  WEFT_INLINE static void splat(vec& v, const T* p) { v = vec{} + static_cast<lane>(*p); }
  WEFT_INLINE static void load(vec& v, const T* p) { std::memcpy(&v, p, sizeof v); }
  WEFT_INLINE static void store(T* p, const vec& v) { std::memcpy(p, &v, sizeof v); }
  WEFT_INLINE static void load_first(vec& v, const T* p, index_t n) {
    load_through_buffer<integer_lanes>(v, p, n);
  }
  WEFT_INLINE static void store_first(T* p, const vec& v, index_t n) {
    store_through_buffer<integer_lanes>(p, v, n);
  }
  WEFT_INLINE static void add(vec& sum, const vec& v) { sum += v; }
  WEFT_INLINE static void multiply_add(vec& sum, const vec& a, const vec& b) { sum += a * b; }
  WEFT_INLINE static void sum_each(T* p, const vec& a, const vec& b, const vec& c, const vec& d) {
    p[0] = total(a);
    p[1] = total(b);
    p[2] = total(c);
    p[3] = total(d);
  }

 private:
  WEFT_INLINE static T total(const vec& v) {
    lane parts[width];
    std::memcpy(parts, &v, sizeof v);
    lane sum = 0;
    for (const lane part : parts) sum += part;
    return static_cast<T>(sum);
  }
};

}  // namespace dispatch
}  // namespace WEFT_ISA
}  // namespace weft::detail
