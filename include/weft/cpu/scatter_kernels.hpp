// The loops that write, or add to, the slices of a tensor that a list of indices names.
#pragma once

#include <cstddef>
#include <type_traits>

#include <weft/cpu/box.hpp>
#include <weft/cpu/compute.hpp>
#include <weft/cpu/copy_kernels.hpp>
#include <weft/cpu/index_check.hpp>
#include <weft/simd/packed.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Slice `sources[i]` goes to slice `targets[i]`, for each step `i` along `slices`.
struct scatter_call {
  const std::byte* from;
  std::byte* to;
  side slices;
  /// What a kernel takes of each slice.
  side inner;
  /// They are checked, and may count from the back of an axis of `size`.
  const index_t* targets;
  index_t size;
  /// If null, the slices are taken in turn.
  const index_t* sources = nullptr;

  index_t target(index_t i) const { return position_of(targets[i], size) * slices.to; }
  index_t source(index_t i) const {
    return (sources != nullptr ? position_of(sources[i], size) : i) * slices.from;
  }
  bool has_vectors() const { return inner.count >= 6 && inner.from == 1 && inner.to == 1; }
};

using scatter_function = void (*)(const scatter_call&);

/// Calls `visit` with a `spot` for each vector of a row.
template <class Visit>
WEFT_INLINE void for_each_vector(index_t cols, Visit visit) {
  index_t col = 0;
  for (; col + base_lanes <= cols; col += base_lanes) visit(spot<base_lanes, false>{0, col});
  if (col < cols) visit(spot<base_lanes, true>{0, col, static_cast<int>(cols - col)});
}

template <class To, class From, class Lanes>
WEFT_INLINE auto converted_lanes(const Lanes& lanes) {
  return to_lanes<To>(convert_value<To, From>(from_lanes<From>(lanes)));
}

/// Integers wrap.
template <class T>
WEFT_INLINE T added(T a, T b) {
  if constexpr (integer_element<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) +
                          static_cast<std::make_unsigned_t<T>>(b));
  } else {
    return static_cast<T>(a + b);
  }
}

template <class T>
WEFT_INLINE void add_packed(const T* from, T* to, index_t count) {
  using lanes = simd::packed<T>;
  index_t i = 0;
  for (; i + lanes::lanes <= count; i += lanes::lanes)
    (lanes::load(to + i) + lanes::load(from + i)).store(to + i);
  if (const auto few = static_cast<int>(count - i); few > 0)
    (lanes::load_few(to + i, few) + lanes::load_few(from + i, few)).store_few(to + i, few);
}

template <class To, class From, bool Adds>
WEFT_FLATTEN void scatter_slices(const scatter_call& given) {
  const scatter_call c = given;  // For all the compiler knows, a store changes `given`.
  To* const to = reinterpret_cast<To*>(c.to);
  const From* const from = reinterpret_cast<const From*>(c.from);
  const auto put = [](To& target, From value) {
    const auto converted = static_cast<To>(value);
    if constexpr (Adds) {
      target = added(target, converted);
    } else {
      target = converted;
    }
  };
  if (c.inner.count == 1 && c.sources == nullptr && c.slices.from == 1 && c.slices.to == 1) {
    WEFT_UNROLL_BY_4
    for (index_t i = 0; i < c.slices.count; ++i)
      put(to[position_of(c.targets[i], c.size)], from[i]);
  } else if (c.inner.count == 1 && c.sources == c.targets && c.slices.from == 1 &&
             c.slices.to == 1) {
    WEFT_UNROLL_BY_4
    for (index_t i = 0; i < c.slices.count; ++i) {
      const index_t at = position_of(c.targets[i], c.size);
      put(to[at], from[at]);
    }
  } else if (c.inner.count == 1) {
    for (index_t i = 0; i < c.slices.count; ++i) put(to[c.target(i)], from[c.source(i)]);
  } else if (!c.has_vectors()) {
    for (index_t i = 0; i < c.slices.count; ++i) {
      To* const target = to + c.target(i);
      const From* const source = from + c.source(i);
      for (index_t k = 0; k < c.inner.count; ++k)
        put(target[k * c.inner.to], source[k * c.inner.from]);
    }
  } else {
    for (index_t i = 0; i < c.slices.count; ++i) {
      To* const target = to + c.target(i);
      const From* const source = from + c.source(i);
      if constexpr (!Adds && std::is_same_v<To, From>) {
        copy_run(reinterpret_cast<const std::byte*>(source), reinterpret_cast<std::byte*>(target),
                 c.inner.count * size_of<To>);
      } else if constexpr (simd::has_packed && std::is_same_v<To, From> && integer_element<To> &&
                           sizeof(To) <= 2) {
        add_packed(source, target, c.inner.count);
      } else {
        for_each_vector(c.inner.count, [&](auto at) {
          auto lanes = converted_lanes<To, From>(at.load(source + at.col));
          if constexpr (Adds) lanes = at.load(target + at.col) + lanes;
          at.store(target + at.col, lanes);
        });
      }
    }
  }
}

/// Adds slices whose equal targets are neighbours in the list. Each sum is a `Sum` until it is
/// whole.
template <class To, class Sum, class From>
WEFT_FLATTEN void add_grouped_slices(const scatter_call& given) {
  const scatter_call c = given;
  const From* const from = reinterpret_cast<const From*>(c.from);
  for (index_t first = 0, last = 1; first < c.slices.count; first = last++) {
    while (last < c.slices.count && c.targets[last] == c.targets[first]) ++last;
    To* const target = reinterpret_cast<To*>(c.to) + c.target(first);
    if (c.has_vectors()) {
      for_each_vector(c.inner.count, [&](auto at) {
        auto sums = converted_lanes<Sum, To>(at.load(target + at.col));
        for (index_t i = first; i < last; ++i)
          sums += converted_lanes<Sum, From>(at.load(from + c.source(i) + at.col));
        at.store(target + at.col, converted_lanes<To, Sum>(sums));
      });
      continue;
    }
    for (index_t k = 0; k < c.inner.count; ++k) {
      auto sum = static_cast<Sum>(target[k * c.inner.to]);
      for (index_t i = first; i < last; ++i)
        sum += static_cast<Sum>(from[c.source(i) + k * c.inner.from]);
      target[k * c.inner.to] = static_cast<To>(sum);
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
