// Random tensors. Each element depends only on the seed and its position, so the numbers are the
// same on any thread count. They are not fit for cryptography.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include <weft/runtime/parallel.hpp>
#include <weft/tensor/makers.hpp>

namespace weft {
namespace detail {

/// The SplitMix64 generator (Steele, Lea and Flood), which can start at any position.
class random_bits {
 public:
  /// Different purposes give unrelated numbers for one seed.
  constexpr random_bits(std::uint64_t seed, std::uint64_t purpose)
      : start_(mix(mix(seed) + purpose)) {}

  constexpr std::uint64_t at(index_t position) const {
    return mix(start_ + static_cast<std::uint64_t>(position + 1) * 0x9E3779B97F4A7C15U);
  }

  /// In [0, 1), on a grid that `bits` significant bits can hold.
  double fraction(index_t position, int bits) const {
    return static_cast<double>(at(position) >> (64 - bits)) /
           static_cast<double>(index_t{1} << bits);
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31);
  }

  std::uint64_t start_;
};

constexpr int significant_bits(dtype type) {
  if (type == dtype::f64) return 53;
  return type == dtype::f32 ? 24 : type == dtype::f16 ? 11 : 8;
}

inline namespace WEFT_ISA {

template <class Tensor, class F>
Tensor generated(Tensor result, double cycles_each, F value_at) {
  using T = element_t<Tensor>;
  static_assert(floating_element<T>, "weft::uniform, normal: the elements must be floating");
  T* out = result.data();
  const int workers = workers_for(nullptr, cycles_each * static_cast<double>(result.size()));
  run_tasks(nullptr, workers, result.size(), [&](index_t first, index_t last, int /*slot*/) {
    for (index_t i = first; i < last; ++i) out[i] = static_cast<T>(value_at(i));
  });
  return result;
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// Uniform in [0, 1).
template <element T, detail::whole_number Seed, class... Sizes>
requires detail::shape_arguments<Sizes...>
auto uniform(Seed seed, const Sizes&... sizes) {
  const detail::random_bits bits(static_cast<std::uint64_t>(seed), 1);
  return detail::generated(
      detail::unset<T>("uniform", detail::to_shape(sizes...)), 4,
      [&](index_t i) { return bits.fraction(i, detail::significant_bits(detail::dtype_of<T>)); });
}
WEFT_OTHER_SIZES(uniform, (element T, detail::whole_number Seed, ), (Seed seed, ),
                 [seed](auto shape) { return weft::uniform<T>(seed, shape); });

/// Normal, with mean 0 and standard deviation 1.
template <element T, detail::whole_number Seed, class... Sizes>
requires detail::shape_arguments<Sizes...>
auto normal(Seed seed, const Sizes&... sizes) {
  const detail::random_bits bits(static_cast<std::uint64_t>(seed), 2);
  return detail::generated(
      detail::unset<T>("normal", detail::to_shape(sizes...)), 80, [&](index_t i) {
        // The Box-Muller transform.
        const double radius = std::sqrt(-2 * std::log(1 - bits.fraction(2 * i, 53)));
        return radius * std::cos(2 * std::numbers::pi * bits.fraction(2 * i + 1, 53));
      });
}
WEFT_OTHER_SIZES(normal, (element T, detail::whole_number Seed, ), (Seed seed, ),
                 [seed](auto shape) { return weft::normal<T>(seed, shape); });

}  // namespace WEFT_ISA

/// The numbers from 0 to `n - 1`, shuffled.
template <detail::whole_number Seed>
tensor<index_t, 1> permutation(Seed seed, index_t n) {
  const detail::random_bits bits(static_cast<std::uint64_t>(seed), 3);
  tensor<index_t, 1> order = detail::unset<index_t, 1>("permutation", {n});
  for (index_t i = 0; i < n; ++i) {
    order(i) = i;
    std::swap(order(i), order(bits.at(i) % static_cast<std::uint64_t>(i + 1)));
  }
  return order;
}

}  // namespace weft
