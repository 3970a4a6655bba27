// What the JPEG and PNG decoders share.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <stdexcept>
#include <string>

#include <weft/core.hpp>

namespace imaging {

using weft::index_t;
using pixels = weft::tensor<std::uint8_t, 3>;

struct decoded {
  pixels rgb;
  std::string exif;
};

/// Refuses a size that only a damaged header would claim.
inline pixels make_pixels(index_t height, index_t width) {
  constexpr index_t most_pixels = 250'000'000;
  if (height * width > most_pixels) {
    throw std::runtime_error("it claims " + std::to_string(width) + " by " +
                             std::to_string(height) + " pixels, which is too many");
  }
  return weft::empty<std::uint8_t>(height, width, 3);
}

/// libjpeg and libpng report an error by a jump, which this turns into an exception.
struct error_trap {
  std::jmp_buf target;
  char message[256] = {};

  /// A jump runs no destructors, so `calls` must make no object that has one.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(target) != 0) throw std::runtime_error(message);
    calls();
  }
};

}  // namespace imaging
