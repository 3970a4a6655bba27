// Taking complex numbers apart and putting them together. A real number has no imaginary part.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/complex/rules.hpp>
#include <weft/simd/math/trigonometric.hpp>

namespace weft {

namespace detail::ops {

struct real : rules::common {
  static constexpr std::string_view name = "real";
  static constexpr int cost = 0;
  static constexpr plain_slope slopes[] = {{1}};
  template <class V>
  WEFT_INLINE static V apply(const V& x) {
    return x;
  }
};

struct conj : real {
  static constexpr std::string_view name = "conj";
};

struct imag : rules::common {
  static constexpr std::string_view name = "imag";
  static constexpr int cost = 0;
  static constexpr plain_slope slopes[] = {{0}};
  template <class V>
  WEFT_INLINE static V apply(const V& /*x*/) {
    return V(0);
  }
};

struct angle : rules::floating {
  static constexpr std::string_view name = "angle";
  static constexpr int cost = 32;
  static constexpr plain_slope slopes[] = {{0}};
  template <class V>
  WEFT_INLINE static V apply(const V& x) {
    return simd::atan2(V(0), x);
  }
};

struct make_complex {
  static constexpr std::string_view name = "make_complex";
  static constexpr int cost = 0;
  static constexpr signature types(operand_type re, operand_type im) {
    const dtype result = complex_type(common_type(re, im));
    return {result, {real_type(result), real_type(result)}};
  }
  template <class V>
  WEFT_INLINE static auto apply(const V& re, const V& im) {
    return simd::rebind_t<V, std::complex<typename V::value_type>>(re, im);
  }
};

}  // namespace detail::ops

namespace detail {
WEFT_ON_COMPLEX(real, 0, gives_real, z.re);
WEFT_ON_COMPLEX(imag, 0, gives_real, z.im);
WEFT_ON_COMPLEX(conj, 1, all, Z{z.re, -z.im});
WEFT_ON_COMPLEX(angle, 32, gives_real, simd::atan2(z.im, z.re));
}  // namespace detail

template <operand X>
WEFT_INLINE auto real(X&& z) {
  return detail::call<detail::ops::real>(std::forward<X>(z));
}

template <operand X>
WEFT_INLINE auto imag(X&& z) {
  return detail::call<detail::ops::imag>(std::forward<X>(z));
}

template <operand X>
WEFT_INLINE auto conj(X&& z) {
  return detail::call<detail::ops::conj>(std::forward<X>(z));
}

/// In radians, from -pi to pi.
template <operand X>
WEFT_INLINE auto angle(X&& z) {
  return detail::call<detail::ops::angle>(std::forward<X>(z));
}

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto make_complex(A&& re, B&& im) {
  return detail::call<detail::ops::make_complex>(std::forward<A>(re), std::forward<B>(im));
}
WEFT_COPY_NAMED_SCALARS_2(make_complex)

}  // namespace weft
