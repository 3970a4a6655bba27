// The tensor types of GGUF, and how its blocks of quantized weights are read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <weft/nn/cpu/quantized_layout.hpp>

namespace weft::detail {

struct gguf_type {
  std::uint32_t code;
  std::string_view name;
  /// The elements of a block, and its size.
  index_t inputs, bytes;
  /// With 0 bits, weft cannot read it.
  quantized_format format{.bits = 0};

  constexpr bool is_readable() const { return format.bits > 0; }
  constexpr bool has_blocks() const { return inputs > 1; }
  constexpr bool is_floating() const { return kind_of(format.real) == type_kind::floating; }
};

inline constexpr gguf_type gguf_types[] = {{0, "F32", 1, 4, {32, dtype::f32}},
                                           {1, "F16", 1, 2, {16, dtype::f16}},
                                           {30, "BF16", 1, 2, {16, dtype::bf16}},
                                           {28, "F64", 1, 8, {64, dtype::f64}},
                                           {24, "I8", 1, 1, {8, dtype::i8}},
                                           {25, "I16", 1, 2, {16, dtype::i16}},
                                           {26, "I32", 1, 4, {32, dtype::i32}},
                                           {27, "I64", 1, 8, {64, dtype::i64}},
                                           {2, "Q4_0", 32, 18, {4, dtype::f16}},
                                           {3, "Q4_1", 32, 20, {4, dtype::f16, true}},
                                           {6, "Q5_0", 32, 22, {5, dtype::f16}},
                                           {7, "Q5_1", 32, 24, {5, dtype::f16, true}},
                                           {8, "Q8_0", 32, 34, {8, dtype::f16}},
                                           {12, "Q4_K", 256, 144, {4, dtype::f16, true, 6}},
                                           {13, "Q5_K", 256, 176, {5, dtype::f16, true, 6}},
                                           {14, "Q6_K", 256, 210, {6, dtype::f16, false, 8}},
                                           {9, "Q8_1", 32, 36},
                                           {10, "Q2_K", 256, 84},
                                           {11, "Q3_K", 256, 110},
                                           {15, "Q8_K", 256, 292},
                                           {16, "IQ2_XXS", 256, 66},
                                           {17, "IQ2_XS", 256, 74},
                                           {18, "IQ3_XXS", 256, 98},
                                           {19, "IQ1_S", 256, 50},
                                           {20, "IQ4_NL", 32, 18},
                                           {21, "IQ3_S", 256, 110},
                                           {22, "IQ2_S", 256, 82},
                                           {23, "IQ4_XS", 256, 136},
                                           {29, "IQ1_M", 256, 56},
                                           {34, "TQ1_0", 256, 54},
                                           {35, "TQ2_0", 256, 66},
                                           {39, "MXFP4", 32, 17},
                                           {40, "NVFP4", 64, 36},
                                           {41, "Q1_0", 128, 18}};

/// Takes the fields of one block in the file's order.
class gguf_block {
 public:
  static void read(quantized_format format, const std::byte* from, coded_run& to) {
    gguf_block block(from);
    if (format.factor_bits == 0) return block.read_one_group(format, to);
    format.has_offsets ? block.read_with_offsets(format, to) : block.read_six_bits(to);
  }

 private:
  explicit gguf_block(const std::byte* from) : next_(reinterpret_cast<const std::uint8_t*>(from)) {}

  const std::uint8_t* take(index_t bytes) {
    next_ += bytes;
    return next_ - bytes;
  }

  std::uint16_t take_real() {
    std::uint16_t bits = 0;
    std::memcpy(&bits, take(2), 2);
    return bits;
  }

  /// Each `run` of bytes holds so many codes in its low nibbles, and then as many in its high ones.
  void take_nibbles(index_t count, index_t run, std::uint8_t* to) {
    for (index_t first = 0; first < count; first += 2 * run) {
      const std::uint8_t* const both = take(run);
      for (index_t i = 0; i < run; ++i) {
        to[first + i] = both[i] & 15;
        to[first + run + i] = both[i] >> 4;
      }
    }
  }

  static void add_high_bits(std::uint8_t& code, int bits) {
    code |= static_cast<std::uint8_t>(bits << 4);
  }

  /// From two's complement to a code whose zero is 128.
  void take_signed(index_t count, std::uint8_t* to) {
    const std::uint8_t* const from = take(count);
    for (index_t i = 0; i < count; ++i) to[i] = from[i] ^ 0x80;
  }

  /// Q4_0, Q4_1, Q5_0, Q5_1 and Q8_0.
  void read_one_group(quantized_format format, coded_run& to) {
    to.scale = take_real();
    if (format.has_offsets) to.offset = take_real();
    if (format.bits == 8) return take_signed(32, to.codes);
    const std::uint8_t* const high = take(format.bits == 5 ? 4 : 0);
    take_nibbles(32, 16, to.codes);
    for (int i = 0; format.bits == 5 && i < 32; ++i)
      add_high_bits(to.codes[i], high[i / 8] >> i % 8 & 1);
  }

  /// Q4_K and Q5_K, which subtract their offsets.
  void read_with_offsets(quantized_format format, coded_run& to) {
    to.scale = take_real();
    to.offset = take_real() ^ 0x8000;
    // Eight bytes hold the factors of the first four groups, and the top bits of the others'.
    const std::uint8_t* const packed = take(12);
    for (int i = 0; i < 8; ++i) {
      const int group = i % 4;
      const int which = i / 4;
      to.factors[2 * group + which] = packed[i] & 63;
      to.factors[8 + 2 * group + which] = packed[8 + group] >> 4 * which & 15;
      add_high_bits(to.factors[8 + 2 * group + which], packed[i] >> 6);
    }
    const std::uint8_t* const high = take(format.bits == 5 ? 32 : 0);
    take_nibbles(256, 32, to.codes);
    for (int i = 0; format.bits == 5 && i < 256; ++i)
      add_high_bits(to.codes[i], high[i % 32] >> i / 32 & 1);
  }

  /// Q6_K.
  void read_six_bits(coded_run& to) {
    take_nibbles(256, 64, to.codes);
    const std::uint8_t* const high = take(64);
    for (int i = 0; i < 256; ++i)
      add_high_bits(to.codes[i], high[i / 128 * 32 + i % 32] >> i / 32 % 4 * 2 & 3);
    take_signed(16, to.factors);
    to.scale = take_real();
  }

  const std::uint8_t* next_;
};

}  // namespace weft::detail
