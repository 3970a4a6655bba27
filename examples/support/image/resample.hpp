// Bicubic resampling with antialiasing, rounded as Pillow rounds it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "decoded.hpp"

namespace imaging {

/// Keys' cubic, with a = -1/2.
inline double cubic(double x) {
  x = std::abs(x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/// The weights of consecutive inputs in one output, in fixed point.
struct taps {
  static constexpr int fraction_bits = 22;

  index_t first = 0;
  std::vector<std::int32_t> weights;

  /// For output `i`, when an axis goes from `old_size` to `new_size`.
  taps(index_t i, index_t old_size, index_t new_size) {
    const double step = static_cast<double>(old_size) / static_cast<double>(new_size);
    const double spread = std::max(step, 1.0);
    const double centre = (static_cast<double>(i) + 0.5) * step;
    first = std::max<index_t>(std::llround(centre - 2 * spread), 0);
    const index_t end = std::min<index_t>(std::llround(centre + 2 * spread), old_size);
    const auto weight = [&](index_t j) {
      return cubic((static_cast<double>(j) + 0.5 - centre) / spread);
    };
    double total = 0;
    for (index_t j = first; j < end; ++j) total += weight(j);
    for (index_t j = first; j < end; ++j) {
      weights.push_back(
          static_cast<std::int32_t>(std::lround(std::ldexp(weight(j) / total, fraction_bits))));
    }
  }

  index_t end() const { return first + std::ssize(weights); }

  /// `input` points to the first of the inputs.
  std::uint8_t apply(const std::uint8_t* input, index_t stride) const {
    std::int32_t sum = 1 << (fraction_bits - 1);
    for (index_t j = 0; const std::int32_t weight : weights) sum += weight * input[stride * j++];
    return static_cast<std::uint8_t>(std::clamp(sum >> fraction_bits, 0, 255));
  }
};

/// The taps of the `count` outputs in the middle. As in torchvision, a half rounds to even.
inline std::vector<taps> centre_taps(index_t old_size, index_t new_size, index_t count) {
  const index_t first = std::llrint(static_cast<double>(new_size - count) / 2);
  std::vector<taps> all;
  for (index_t i = first; i < first + count; ++i) all.emplace_back(i, old_size, new_size);
  return all;
}

/// Resamples along the rows, and then down the columns, with 8 bits in between.
inline pixels resample(const weft::tensor_view<const std::uint8_t, 3>& image,
                       const std::vector<taps>& rows, const std::vector<taps>& columns) {
  const index_t top = rows.front().first;
  const index_t channels = image.extent(2);
  auto narrow = weft::empty<std::uint8_t>(rows.back().end() - top, columns.size(), channels);
  std::uint8_t* out = narrow.data();
  for (index_t y = top; y < rows.back().end(); ++y) {
    for (const taps& column : columns) {
      for (index_t c = 0; c < channels; ++c)
        *out++ = column.apply(&image(y, column.first, c), image.stride(1));
    }
  }
  auto result = weft::empty<std::uint8_t>(rows.size(), columns.size(), channels);
  const index_t row_size = narrow.stride(0);
  out = result.data();
  for (const taps& row : rows) {
    for (index_t i = 0; i < row_size; ++i)
      *out++ = row.apply(&narrow(row.first - top, 0, 0) + i, row_size);
  }
  return result;
}

}  // namespace imaging
