// The exceptions that weft throws, and the one function that throws them.
#pragma once

#include <array>
#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>

namespace weft {

struct shape_error : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

struct index_error : std::out_of_range {
  using std::out_of_range::out_of_range;
};

struct io_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct device_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

/// One piece of a message: text, an integer, or a shape, which prints as `[2, 3]`. It borrows.
class phrase {
 public:
  phrase(std::string_view text) : text_(text) {}
  phrase(const char* text) : text_(text) {}
  phrase(const std::string& text) : text_(text) {}
  template <std::integral I>
  phrase(I number)
      : kind_(std::is_signed_v<I> ? kind::integer : kind::natural),
        number_(static_cast<index_t>(number)) {}
  phrase(const index_t* sizes, int rank) : kind_(kind::shape), number_(rank), sizes_(sizes) {}
  template <std::size_t Rank>
  phrase(const std::array<index_t, Rank>& shape) : phrase(shape.data(), static_cast<int>(Rank)) {}

  WEFT_COLD void append_to(std::string& out) const {
    switch (kind_) {
      case kind::text: out += text_; break;
      case kind::integer: append_number(out, "%lld", number_); break;
      case kind::natural: append_number(out, "%llu", number_); break;
      case kind::shape:
        out += '[';
        for (index_t axis = 0; axis < number_; ++axis) {
          append_number(out, axis == 0 ? "%lld" : ", %lld", sizes_[axis]);
        }
        out += ']';
    }
  }

 private:
  enum class kind { text, integer, natural, shape };

  WEFT_COLD static void append_number(std::string& out, const char* format, long long number) {
    char digits[32];
    if (std::snprintf(digits, sizeof digits, format, number) > 0) out += digits;
  }

  kind kind_ = kind::text;
  std::string_view text_;
  index_t number_ = 0;
  const index_t* sizes_ = nullptr;
};

WEFT_COLD inline void append(std::string& out, std::initializer_list<phrase> parts) {
  for (const phrase& part : parts) part.append_to(out);
}

WEFT_COLD inline std::string join(std::initializer_list<phrase> parts) {
  std::string out;
  append(out, parts);
  return out;
}

/// Throws `error`; without exceptions, prints it and aborts.
template <class Error>
[[noreturn]] WEFT_COLD void raise(const Error& error) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  throw error;
#else
  (void)std::fprintf(stderr, "%s\n", error.what());
  std::abort();
#endif
}

/// Throws an `Error` that reads "weft::<operation>: <parts>".
template <class Error>
[[noreturn]] WEFT_COLD void fail(std::string_view operation, std::initializer_list<phrase> parts) {
  std::string message = join({"weft::", operation, ": "});
  append(message, parts);
  detail::raise(Error(message));
}

}  // namespace detail
}  // namespace weft
