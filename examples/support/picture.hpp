#pragma once

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>

#include <weft/weft.hpp>

/// Writes `[height, width, 3]` red, green and blue values as an uncompressed BMP file.
inline void save_picture(const std::string& path, weft::tensor_view<const std::uint8_t, 3> rgb) {
  // BMP stores the bottom row first, blue before red, and rows padded to four bytes.
  const weft::tensor<std::uint8_t, 2> rows = weft::pad<1>(
      reshape(weft::flip<0>(weft::flip<2>(rgb)), rgb.extent(0), -1), 0, rgb.extent(1) % 4);

  std::ofstream out(path, std::ios::binary);
  const auto put = [&out](std::initializer_list<weft::index_t> words) {
    for (const weft::index_t word : words) {
      for (int shift = 0; shift < 32; shift += 8) out.put(static_cast<char>(word >> shift));
    }
  };
  constexpr int header_bytes = 54;
  constexpr int one_plane_of_24_bits = 1 | 24 << 16;
  out << "BM";
  put({header_bytes + rows.size(), 0, header_bytes});
  put({40, rgb.extent(1), rgb.extent(0), one_plane_of_24_bits, 0, rows.size(), 0, 0, 0, 0});
  out.write(reinterpret_cast<const char*>(rows.data()), rows.size());
  if (!out.flush()) throw std::runtime_error("cannot write " + path);
}
