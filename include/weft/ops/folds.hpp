// The ways in which a reduction combines elements. `apply` takes vectors of lanes, where a `bool`
// is 0 or 1.
#pragma once

#include <limits>
#include <string_view>
#include <type_traits>

#include <weft/base/element.hpp>
#include <weft/base/tuning.hpp>
#include <weft/simd/math/exponential.hpp>
#include <weft/simd/math/logarithm.hpp>
#include <weft/simd/primitives.hpp>

namespace weft::detail::folds {

template <class T>
inline constexpr T highest = std::numeric_limits<T>::has_infinity
                                 ? std::numeric_limits<T>::infinity()
                                 : std::numeric_limits<T>::max();

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::has_infinity ? static_cast<T>(-highest<T>)
                                                                 : std::numeric_limits<T>::lowest();

/// The derivative of a fold's result with respect to one of its elements.
enum class derivative {
  missing,
  zero,
  one,
  shared_by_ties,  ///< The elements that equal the result have equal shares of 1.
  product_of_others,
  softmax,
};

/// Every fold has a `start<T>`, which `apply` leaves any element unchanged by.
struct value_fold {
  static constexpr int cost = 1;
  /// Whether `start` is also the result for no elements.
  static constexpr bool has_identity = true;
  static constexpr bool finds_index = false;
  static constexpr bool takes_complex = false;
  static constexpr derivative slope = derivative::missing;
  template <class T>
  using result = T;
};

struct sum : value_fold {
  static constexpr std::string_view name = "sum";
  static constexpr derivative slope = derivative::one;
  static constexpr bool takes_complex = true;
  template <class T>
  static constexpr T start = 0;
  template <class V>
  WEFT_INLINE static V apply(const V& a, const V& b) {
    return a + b;
  }
};

/// A sum of floating products in a formula of the library's. A kernel need not round each product.
struct sum_of_products : sum {};

struct prod : value_fold {
  static constexpr std::string_view name = "prod";
  static constexpr derivative slope = derivative::product_of_others;
  static constexpr bool takes_complex = true;
  template <class T>
  static constexpr T start = 1;
  template <class V>
  WEFT_INLINE static V apply(const V& a, const V& b) {
    return a * b;
  }
};

struct max : value_fold {
  static constexpr std::string_view name = "max";
  static constexpr derivative slope = derivative::shared_by_ties;
  static constexpr bool has_identity = false;
  template <class T>
  static constexpr T start = lowest<T>;
  template <class V>
  WEFT_INLINE static V apply(const V& a, const V& b) {
    return simd::maximum(a, b);
  }
};

struct min : value_fold {
  static constexpr std::string_view name = "min";
  static constexpr derivative slope = derivative::shared_by_ties;
  static constexpr bool has_identity = false;
  template <class T>
  static constexpr T start = highest<T>;
  template <class V>
  WEFT_INLINE static V apply(const V& a, const V& b) {
    return simd::minimum(a, b);
  }
};

/// `max`, but minus infinity for no elements.
struct supremum : max {
  static constexpr bool has_identity = true;
};

/// `supremum` in a formula that would give the same for any other value, but for overflow.
struct shift : supremum {
  static constexpr derivative slope = derivative::zero;
};

struct any_of : max {
  static constexpr std::string_view name = "any_of";
  static constexpr bool has_identity = true;
};

struct all_of : min {
  static constexpr std::string_view name = "all_of";
  static constexpr bool has_identity = true;
};

/// The fold whose kernels serve `Fold`.
template <class Fold>
using kernels_of = std::conditional_t<
    std::is_base_of_v<max, Fold> && !Fold::finds_index, max,
    std::conditional_t<std::is_base_of_v<min, Fold> && !Fold::finds_index, min, Fold>>;

/// A floating element from which the others can be measured: of those that a kernel looks at, the
/// nearest to zero. So it is an outlier only if that is no worse than measuring from zero.
struct sample : value_fold {
  static constexpr std::string_view name = "sample";
  static constexpr derivative slope = derivative::zero;
  /// How many elements are enough.
  static constexpr index_t size = 2;
  template <class T>
  static constexpr T start = highest<T>;
  template <class V>
  WEFT_INLINE static V apply(const V& a, const V& b) {
    return simd::select(simd::abs(b) < simd::abs(a), b, a);
  }
};

/// `log(sum(exp(x)))`. Its partial result is a pair: the largest element, and the sum of the
/// `term`s measured from that, which cannot overflow.
struct log_sum_exp : value_fold {
  static constexpr std::string_view name = "logsumexp";
  static constexpr derivative slope = derivative::softmax;
  static constexpr int cost = 16;
  template <class T>
  static constexpr T start = lowest<T>;

  /// Measuring from an infinity would turn it into NaN.
  template <class V>
  WEFT_INLINE static V origin(const V& largest) {
    return simd::select(simd::abs(largest) == V(highest<typename V::value_type>), V(0), largest);
  }
  template <class V>
  WEFT_INLINE static V term(const V& x, const V& largest) {
    return simd::exp(x - origin(largest));
  }
  template <class V>
  WEFT_INLINE static V finish(const V& sum, const V& largest) {
    return simd::log(sum) + origin(largest);
  }

  template <class V>
  WEFT_INLINE static V apply(const V& a, const V& b) {
    const V largest = simd::maximum(a, b);
    return largest + simd::log1p(term(simd::minimum(a, b), largest));
  }
};

/// Finds the first element that no other `beats`. NaN beats every number.
template <class Extreme>
struct index_fold : Extreme {
  static constexpr int cost = 5;
  static constexpr bool finds_index = true;
  template <class T>
  using result = index_t;

  /// Like `beats`, but it also holds where `holder` is NaN.
  template <class V>
  WEFT_INLINE static auto may_beat(const V& challenger, const V& holder) {
    if constexpr (std::is_floating_point_v<typename V::value_type>) {
      return ~(std::is_same_v<Extreme, max> ? challenger <= holder : challenger >= holder);
    } else {
      return std::is_same_v<Extreme, max> ? challenger > holder : challenger < holder;
    }
  }

  template <class V>
  WEFT_INLINE static auto beats(const V& challenger, const V& holder) {
    if constexpr (std::is_floating_point_v<typename V::value_type>) {
      // NOLINTNEXTLINE(misc-redundant-expression): not NaN
      return may_beat(challenger, holder) & (holder == holder);
    } else {
      return may_beat(challenger, holder);
    }
  }
};

struct argmax : index_fold<max> {
  static constexpr std::string_view name = "argmax";
};

struct argmin : index_fold<min> {
  static constexpr std::string_view name = "argmin";
};

}  // namespace weft::detail::folds
