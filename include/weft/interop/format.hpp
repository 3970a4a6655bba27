// `std::format("{}", x)`, where the standard library has it. Elsewhere this header is empty.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <version>

// libc++ had a complete <format> from release 17, but announced it only in 19.
#if defined(__cpp_lib_format) || (defined(_LIBCPP_VERSION) && _LIBCPP_VERSION >= 170000)
#define WEFT_HAS_FORMAT 1

#include <algorithm>
#include <format>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include <weft/io/print.hpp>

namespace weft::detail {

/// Lays `x` out as `<<` does, with each element formatted by `pattern`.
template <tensor_like X>
std::string format_each(const X& x, const std::string& pattern) {
  if (x.size() == 0) return "[]";
  tensor_printer printer(x.stored_shape().data(), X::rank);
  std::vector<index_t> offsets;
  printer.list_shown(offsets, x.strides().data());
  std::vector<std::string> texts;
  texts.reserve(offsets.size());
  for (const index_t offset : offsets) {
    const auto text_of = [&pattern](auto value) {
      return std::vformat(pattern, std::make_format_args(value));
    };
    const auto value = static_cast<compute_t<element_t<X>>>(x.data()[offset]);
    if constexpr (complex_element<element_t<X>>) {
      const bool is_negative = std::signbit(value.imag());
      texts.push_back(join(
          {text_of(value.real()), is_negative ? "-" : "+", text_of(std::abs(value.imag())), "j"}));
    } else {
      texts.push_back(text_of(value));
    }
  }
  return printer.print(std::move(texts));
}

}  // namespace weft::detail

/// `{}` prints as `<<` does. A specification, as in `{:.2f}`, applies to each element.
template <weft::expression X>
struct std::formatter<X, char> {
  constexpr auto parse(std::format_parse_context& context) {
    const auto first = context.begin();
    using part = weft::detail::real_t<typename X::value_type>;
    const auto last = std::formatter<weft::detail::compute_t<part>>().parse(context);
    specification_ = std::string_view(first, last);
    if (specification_.find('{') != std::string_view::npos) {
      weft::detail::raise(
          std::format_error("weft::format: write the width and precision in place"));
    }
    return last;
  }

  template <class Context, class Isa = weft::detail::this_isa>
  auto format(const X& x, Context& context) const {
    std::string text;
    if (specification_.empty()) {
      std::ostringstream out;
      out << x;
      text = out.str();
    } else {
      const std::string pattern = weft::detail::join({"{:", specification_, "}"});
      if constexpr (weft::tensor_like<X>) {
        text = weft::detail::format_each(x, pattern);
      } else {
        text = weft::detail::format_each(weft::eval(weft::detail::without_gradient(x)), pattern);
      }
    }
    return std::copy(text.begin(), text.end(), context.out());
  }

 private:
  std::string_view specification_;
};

template <class Format>
struct std::formatter<weft::detail::half<Format>, char> : std::formatter<float, char> {};

// C++23 would also format these as flat ranges.
#if defined(__cpp_lib_format_ranges)
template <class T, std::size_t Rank, class Known>
inline constexpr std::range_format std::format_kind<weft::basic_tensor<T, Rank, Known>> =
    std::range_format::disabled;

template <class T, std::size_t Rank, class Known, weft::detail::origin Origin>
inline constexpr std::range_format std::format_kind<weft::basic_view<T, Rank, Known, Origin>> =
    std::range_format::disabled;

template <class T, weft::index_t... Sizes>
inline constexpr std::range_format std::format_kind<weft::fixed<T, Sizes...>> =
    std::range_format::disabled;
#endif

#endif

#pragma pop_macro("max")
#pragma pop_macro("min")
