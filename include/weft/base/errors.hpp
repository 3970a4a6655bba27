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
  phrase(std::string_view text) : data_(text.data()), number_(static_cast<index_t>(text.size())) {}
  phrase(const char* text) : phrase(std::string_view(text)) {}
  phrase(const std::string& text) : phrase(std::string_view(text)) {}
  template <std::integral I>
  phrase(I number)
      : kind_(std::is_signed_v<I> ? kind::integer : kind::natural),
        number_(static_cast<index_t>(number)) {}
  phrase(const index_t* sizes, int rank) : kind_(kind::shape), data_(sizes), number_(rank) {}
  template <std::size_t Rank>
  phrase(const std::array<index_t, Rank>& shape) : phrase(shape.data(), static_cast<int>(Rank)) {}

  WEFT_ENGINE void append_to(std::string& out) const;

 private:
  enum class kind { text, integer, natural, shape };

  kind kind_ = kind::text;
  const void* data_ = nullptr;
  /// The integer, or how many characters or sizes `data_` holds.
  index_t number_;
};

WEFT_ENGINE void append(std::string& out, std::initializer_list<phrase> parts);
WEFT_ENGINE std::string join(std::initializer_list<phrase> parts);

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

#if !defined(WEFT_COMPILED)
#include <weft/base/errors.inl.hpp>
#endif
