// Ways to name the cure for a mistake that leads to no `static_assert`. None changes which programs
// compile, or what a `requires` finds.
#pragma once

#include <cstddef>

namespace weft::detail {

/// Takes any argument, but less well than any other parameter does. So a function of these is
/// chosen only if no other fits, even one of the user's own with the same name.
struct anything {
  anything() = default;
  template <class T>
  anything(const T& /*given*/) {}
  anything(int /*first*/, int /*second*/, int /*third*/ = 0) {}
};

/// As a template argument, a sentence that GCC prints.
template <std::size_t Size>
struct words {
  char text[Size];
};
template <std::size_t Size>
words(const char (&)[Size]) -> words<Size>;

template <words Words>
struct note;

}  // namespace weft::detail

// Begins the declaration of a function that returns `auto` and is never defined, so that a call is
// an error, and a short one. GCC prints the sentence. Clang quotes the line of the function's name.
#if defined(__clang__)
#define WEFT_REFUSE(sentence) template <int...>
#else
#define WEFT_REFUSE(sentence) \
  template <int..., class = ::weft::detail::note<::weft::detail::words{sentence}>>
#endif

// The last overload of the public function `name`, for a call that fits no other. Keep it on one
// line.
#define WEFT_OTHERWISE(name, sentence)      \
  WEFT_REFUSE("weft::" #name ": " sentence) \
  auto name(detail::anything, detail::anything = {}, detail::anything = {}, detail::anything = {})

// `= delete` for a constructor or a conversion, where Clang would list all the others.
#if defined(__clang__)
#define WEFT_DELETED(sentence) __attribute__((unavailable(sentence)))
#else
#define WEFT_DELETED(sentence) = delete
#endif
