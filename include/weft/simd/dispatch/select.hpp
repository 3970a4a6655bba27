// Functions that CMake's weft_add_dispatch builds for several instruction sets.
#pragma once

#include <atomic>

#include <weft/simd/dispatch/cpu_features.hpp>

/// Starts the definition of a function at namespace scope:
///
///     WEFT_DISPATCHED(float, norm, (const vector& x), (x)) { return sqrt(sum(x * x)).item(); }
///
/// In a file given to weft_add_dispatch, a call runs the widest copy that the CPU allows. In any
/// other file it is an ordinary function.
#if !defined(WEFT_DISPATCH_COPY)
#define WEFT_DISPATCHED(Result, name, parameters, arguments) Result name parameters
#elif !defined(WEFT_DISPATCH_BASELINE)
#define WEFT_DISPATCHED(Result, name, parameters, arguments) \
  namespace WEFT_DISPATCH_COPY {                             \
  Result name parameters;                                    \
  }                                                          \
  Result WEFT_DISPATCH_COPY::name parameters
#else
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists
#define WEFT_DISPATCHED(Result, name, parameters, arguments)                      \
  namespace weft_baseline {                                                       \
  Result name parameters;                                                         \
  }                                                                               \
  namespace weft_avx2 {                                                           \
  Result name parameters;                                                         \
  }                                                                               \
  namespace weft_avx512 {                                                         \
  Result name parameters;                                                         \
  }                                                                               \
  Result name parameters {                                                        \
    switch (::weft::detail::chosen_copy()) {                                      \
      case ::weft::detail::isa_level::avx512: return weft_avx512::name arguments; \
      case ::weft::detail::isa_level::avx2: return weft_avx2::name arguments;     \
      default: return weft_baseline::name arguments;                              \
    }                                                                             \
  }                                                                               \
  Result weft_baseline::name parameters
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__ELF__)

// A wide copy's static initialisers must not run at start-up, on whatever CPU that is. The build
// moves them to these sections, whose bounds the linker defines in each program or shared library.
extern "C" {
using weft_initialiser = void (*)();
[[gnu::weak, gnu::visibility("hidden")]] extern weft_initialiser __start_weft_init_avx2[],
    __stop_weft_init_avx2[], __start_weft_init_avx512[], __stop_weft_init_avx512[];
}

namespace weft::detail {

[[gnu::visibility("hidden")]] WEFT_COLD inline bool run_initialisers(isa_level level) {
  if (level != isa_level::avx2 && level != isa_level::avx512) return true;
  const bool widest = level == isa_level::avx512;
  const weft_initialiser* next = widest ? __start_weft_init_avx512 : __start_weft_init_avx2;
  const weft_initialiser* const end = widest ? __stop_weft_init_avx512 : __stop_weft_init_avx2;
  for (; next != end; ++next) (*next)();
  return true;
}

/// The level whose copies run. The first call initialises their static objects.
[[gnu::visibility("hidden")]] inline isa_level chosen_copy() {
  static constinit std::atomic<bool> ready = false;
  static constinit thread_local bool initialising = false;  // one may call a dispatched function
  const isa_level level = dispatch_isa();
  if (!ready.load(std::memory_order_acquire) && !initialising) {
    initialising = true;
    static const bool done = run_initialisers(level);
    ready.store(done, std::memory_order_release);
  }
  return level;
}

}  // namespace weft::detail

#else

namespace weft::detail {

inline isa_level chosen_copy() { return dispatch_isa(); }

}  // namespace weft::detail

#endif
#endif
