// The small tensor that lives inline.
#pragma once

#include <weft/tensor/access.hpp>
#include <weft/tensor/assign.hpp>
#include <weft/tensor/braces.hpp>

namespace weft {
namespace detail {

inline constexpr index_t max_fixed_bytes = 2048;

template <class T>
constexpr bool fits_fixed(const static_shape& shape) {
  return shape.count() >= 0 && shape.count() * size_of<T> <= max_fixed_bytes;
}

}  // namespace detail

/// All sizes are static, and nothing is allocated. An expression holds a copy of it.
template <class T, index_t... Sizes>
class fixed : public detail::indexable<fixed<T, Sizes...>, T, detail::sizes<Sizes...>> {
  using sizes = detail::sizes<Sizes...>;
  static_assert(element<T>, "weft::fixed: elements are floats, integers or bool");
  static_assert(((Sizes >= 0) && ...), "weft::fixed: every size is static; for dyn, use shaped");
  static_assert(((Sizes < 0) || ...) || detail::fits_fixed<T>(sizes::shape),
                "weft::fixed: holds at most 2 KiB; for more, use shaped");

 public:
  constexpr fixed() : values_{} {}

  constexpr fixed(detail::braces<T, sizeof...(Sizes)> values) : values_{} {
    detail::copy_braces<T, sizeof...(Sizes)>(values, this->stored_shape().data(), data());
  }

  template <expression E, class Isa = detail::this_isa>
  WEFT_INLINE fixed(const E& source) {
    if constexpr (detail::check_conversion<T, sizes, E>()) assign<Isa>("fixed", source);
  }

  template <expression E, class Isa = detail::this_isa>
  WEFT_INLINE fixed& operator=(const E& source) {
    if constexpr (detail::check_conversion<T, sizes, E>()) assign<Isa>("operator=", source);
    return *this;
  }

  /// Fills the tensor.
  template <scalar S, class Isa = detail::this_isa>
  fixed& operator=(S value) {
    detail::evaluator<Isa>::assign("operator=", *this, value, {});
    return *this;
  }

  constexpr T* data() { return values_.begin(); }
  constexpr const T* data() const { return values_.begin(); }
  static constexpr const auto& strides() { return strides_; }

  constexpr T* begin() { return values_.begin(); }
  constexpr T* end() { return values_.end(); }
  constexpr const T* begin() const { return values_.begin(); }
  constexpr const T* end() const { return values_.end(); }

 private:
  template <class Isa, class E>
  WEFT_INLINE void assign(std::string_view operation, const E& source) {
    detail::check_static_sizes<sizes>(operation, source.stored_shape().data());
    detail::evaluator<Isa>::assign(operation, *this, source, {});
  }

  static constexpr auto strides_ = detail::row_major(detail::shape_t<sizeof...(Sizes)>{Sizes...});

  detail::list<T, static_cast<int>((Sizes * ... * 1))> values_;
};

namespace detail {

template <class X>
inline constexpr bool is_fixed = false;
template <class T, index_t... Sizes>
inline constexpr bool is_fixed<fixed<T, Sizes...>> = true;

template <class T, class Sizes>
struct fixed_for;
template <class T, index_t... Sizes>
struct fixed_for<T, sizes<Sizes...>> {
  using type = fixed<T, Sizes...>;
};

}  // namespace detail
}  // namespace weft
