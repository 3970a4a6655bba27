// Cameras store rows as the sensor lay, and note in EXIF data how to turn them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "decoded.hpp"

namespace imaging {

/// From 1, for upright, to 8. Data that is missing or damaged means upright.
inline std::size_t orientation_in(std::string_view exif) {
  const bool is_big_endian = exif.starts_with("MM");
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i)
      value =
          value << 8 | static_cast<unsigned char>(exif[at + (is_big_endian ? i : bytes - 1 - i)]);
    return value;
  };
  // The first directory has a count, then 12 bytes for each tag: number, type, count and value.
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t long_type = 4;
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (number(entry, 2) != orientation_tag) continue;
    const std::size_t value = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
    if (value >= 1 && value <= 8) return value;
  }
  return 1;
}

inline pixels upright(decoded image) {
  const std::size_t orientation = orientation_in(image.exif);
  if (orientation == 1) return std::move(image.rgb);
  weft::tensor_view<const std::uint8_t, 3> turned = image.rgb;
  if (orientation >= 5) turned.rebind(weft::transpose<0, 1>(turned));
  if (orientation % 4 == 2 || orientation % 4 == 3) turned.rebind(weft::flip<1>(turned));
  if (orientation % 4 == 3 || orientation % 4 == 0) turned.rebind(weft::flip<0>(turned));
  return turned;
}

}  // namespace imaging
