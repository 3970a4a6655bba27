// Makes records of two to four fields from an array for each field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <weft/base/index.hpp>
#include <weft/simd/arrange.hpp>

namespace weft::detail::native {
inline namespace WEFT_ISA {

template <class T, int Fields, class = std::make_integer_sequence<int, Fields>,
          class = std::make_integer_sequence<int, lanes_of<T>>>
struct interleaver;

template <class T, int Fields, int... F, int... L>
struct interleaver<T, Fields, std::integer_sequence<int, F...>, std::integer_sequence<int, L...>> {
  static void run(const std::byte* const* given, std::byte* to, index_t records) {
    const std::byte* const from[] = {given[F]...};
    index_t i = 0;
#if defined(__GNUC__)
    for (; i + lanes <= records; i += lanes) {
      const bundle<T, lanes> in[] = {load(from[F] + i * size_of<T>)...};
      (store<F>(to + i * Fields * size_of<T>, in), ...);
    }
#endif
    for (; i < records; ++i)
      (std::memcpy(to + (i * Fields + F) * size_of<T>, from[F] + i * size_of<T>, sizeof(T)), ...);
  }

#if defined(__GNUC__)
 private:
  static constexpr int lanes = lanes_of<T>;

  WEFT_INLINE static bundle<T, lanes> load(const std::byte* from) {
    bundle<T, lanes> all;
    std::memcpy(&all, from, sizeof all);
    return all;
  }

  /// Which lane of a pair of fields has an element of the records.
  static constexpr int source(int element) {
    return element % Fields % 2 * lanes + element / Fields;
  }

  /// Writes register `R` of the records.
  template <int R>
  WEFT_INLINE static void store(std::byte* to, const bundle<T, lanes>* in) {
    const bundle<T, lanes> low = __builtin_shufflevector(in[0], in[1], source(R * lanes + L)...);
    const bundle<T, lanes> high =
        __builtin_shufflevector(in[2 % Fields], in[Fields - 1], source(R * lanes + L)...);
    const bundle<T, lanes> all =
        __builtin_shufflevector(low, high, ((R * lanes + L) % Fields < 2 ? L : lanes + L)...);
    std::memcpy(to + R * sizeof all, &all, sizeof all);
  }
#endif
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::native

namespace weft::simd {
inline namespace WEFT_ISA {

/// Element `i` of `fields[f]` becomes element `i * count + f` of `to`. They have 4 or 8 bytes.
template <int Bytes>
void interleave(const std::byte* const* fields, index_t count, std::byte* to, index_t records) {
  using T = std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>;
  if (count == 2) detail::native::interleaver<T, 2>::run(fields, to, records);
  if (count == 3) detail::native::interleaver<T, 3>::run(fields, to, records);
  if (count == 4) detail::native::interleaver<T, 4>::run(fields, to, records);
}

}  // namespace WEFT_ISA
}  // namespace weft::simd
