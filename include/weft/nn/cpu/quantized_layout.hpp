// The formats of quantized weights and their layout, which no compiler flag or CPU changes.
//
// The outputs are cut into panels of 64, and the inputs into groups of 32; zeros fill the last of
// each. A *block* holds one or eight groups of one panel, and a panel's blocks follow one another.
// Each weight is an unsigned *code* of a few bits, and its value is `(code - zero) * scale +
// offset`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/base/element.hpp>
#include <weft/cpu/product/packed_weights.hpp>

namespace weft::detail {

inline constexpr index_t quantized_group = 32;
inline constexpr index_t most_block_groups = 8;

constexpr index_t quantized_groups(index_t inputs) { return ceil_div(inputs, quantized_group); }

/// A block is made of these. Each output has two streams of bits, one for its even inputs and one
/// for its odd ones, so that a shift and a mask give the pair that the dot-product instructions
/// take.
using code_words = std::uint16_t[packed_panel_cols][2];

struct quantized_format {
  /// Of a code: 4, 5, 6 or 8. With 16 or 32, the weights are plain numbers in the layout of `pack`.
  std::uint8_t bits = 8;
  /// The type of the scales and offsets, or of the plain numbers.
  dtype real = dtype::bf16;
  bool has_offsets = false;
  /// If not 0, a block has eight groups, and each has two small integer *factors* of so many bits.
  /// They multiply the block's scale and its offset. Without offsets they are signed, and each
  /// multiplies the scale for half of the group.
  std::uint8_t factor_bits = 0;

  constexpr bool is_plain() const { return bits > 8; }
  constexpr int zero() const { return has_offsets ? 0 : 1 << (bits - 1); }
  constexpr int zero_factor() const { return has_offsets ? 0 : 128; }
  constexpr index_t block_groups() const { return factor_bits > 0 ? most_block_groups : 1; }
  constexpr index_t block_inputs() const { return block_groups() * quantized_group; }
  constexpr index_t scales_per_group() const { return factor_bits > 0 && !has_offsets ? 2 : 1; }

  // Where the parts of a block start, in bytes. The scales come first.
  static constexpr index_t offsets_at = 2 * packed_panel_cols;
  constexpr index_t factors_at() const { return (has_offsets ? 2 : 1) * offsets_at; }
  constexpr index_t codes_at(index_t group) const {
    return factors_at() + (factor_bits / 2 + group * bits) * size_of<code_words>;
  }
  constexpr index_t block_bytes() const { return codes_at(block_groups()); }

  constexpr index_t panel_bytes(index_t inputs) const {
    if (is_plain()) return inputs * packed_panel_cols * bits / 8;
    return ceil_div(inputs, block_inputs()) * block_bytes();
  }
};

/// What one output has of a block, with a byte for each small integer.
struct coded_run {
  std::uint16_t scale = 0, offset = 0;
  std::uint8_t factors[2 * most_block_groups];
  std::uint8_t codes[most_block_groups * quantized_group];

  /// Writes `format.block_inputs()` values. Only adding the offset can round.
  void decode(quantized_format format, float* to) const {
    const auto real = [&](std::uint16_t bits) -> float {
      return format.real == dtype::f16 ? float{f16::from_bits(bits)} : float{bf16::from_bits(bits)};
    };
    const auto factor = [&](index_t i) {
      return format.factor_bits == 0 ? 1.0F : static_cast<float>(factors[i] - format.zero_factor());
    };
    constexpr index_t half = quantized_group / 2;
    for (index_t part = 0; part < 2 * format.block_groups(); ++part) {
      const float step = real(scale) * factor(format.has_offsets ? part & ~index_t{1} : part);
      const float least = format.has_offsets ? real(offset) * factor(part | 1) : 0.0F;
      for (index_t i = part * half; i < (part + 1) * half; ++i)
        to[i] = static_cast<float>(codes[i] - format.zero()) * step + least;
    }
  }

  void store(quantized_format format, std::byte* block, index_t output) const {
    std::memcpy(block + 2 * output, &scale, 2);
    if (format.has_offsets) std::memcpy(block + format.offsets_at + 2 * output, &offset, 2);
    if (format.factor_bits > 0)
      store_pairs(factors, most_block_groups, format.factor_bits, block + format.factors_at(),
                  output);
    store_pairs(codes, format.block_inputs() / 2, format.bits, block + format.codes_at(0), output);
  }

  void load(quantized_format format, const std::byte* block, index_t output) {
    std::memcpy(&scale, block + 2 * output, 2);
    if (format.has_offsets) std::memcpy(&offset, block + format.offsets_at + 2 * output, 2);
    if (format.factor_bits > 0)
      load_pairs(factors, most_block_groups, format.factor_bits, block + format.factors_at(),
                 output);
    load_pairs(codes, format.block_inputs() / 2, format.bits, block + format.codes_at(0), output);
  }

 private:
  // In these two, each half of `waiting` holds the `count` next bits of one stream.
  static void store_pairs(const std::uint8_t* from, index_t pairs, int bits, std::byte* first,
                          index_t output) {
    auto* words = reinterpret_cast<code_words*>(first);
    std::uint64_t waiting = 0;
    int count = 0;
    for (index_t p = 0; p < pairs; ++p) {
      waiting |= (from[2 * p] | std::uint64_t{from[2 * p + 1]} << 32) << count;
      count += bits;
      if (count < 16) continue;
      (*words)[output][0] = static_cast<std::uint16_t>(waiting);
      (*words++)[output][1] = static_cast<std::uint16_t>(waiting >> 32);
      waiting = waiting >> 16 & 0xFFFF0000FFFF;
      count -= 16;
    }
  }

  static void load_pairs(std::uint8_t* to, index_t pairs, int bits, const std::byte* first,
                         index_t output) {
    const auto* words = reinterpret_cast<const code_words*>(first);
    const std::uint64_t mask = ((std::uint64_t{1} << bits) - 1) * 0x100000001;
    std::uint64_t waiting = 0;
    int count = 0;
    for (index_t p = 0; p < pairs; ++p) {
      if (count < bits) {
        waiting |= ((*words)[output][0] | std::uint64_t{(*words)[output][1]} << 32) << count;
        ++words;
        count += 16;
      }
      to[2 * p] = static_cast<std::uint8_t>(waiting & mask);
      to[2 * p + 1] = static_cast<std::uint8_t>((waiting & mask) >> 32);
      waiting = (waiting & ~mask) >> bits;
      count -= bits;
    }
  }
};

}  // namespace weft::detail
