// The kernels for quantized weights, in every format, on every target that this CPU runs.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include <weft/io/gguf_blocks.hpp>
#include <weft/nn/cpu/quantized_kernel.hpp>

#include "support/catch.hpp"

namespace {

using namespace weft;
using namespace weft::detail;

/// Eight groups of two panels, and six rows. Scales are small powers of two, so that only the sums
/// round. The first output and the first row have the largest values that there are.
struct coded_product {
  static constexpr index_t groups = 8;
  static constexpr index_t outputs = 128;

  quantized_format format;
  index_t panel_bytes = format.panel_bytes(groups * 32);
  std::vector<std::byte> panels = std::vector<std::byte>(static_cast<std::size_t>(2 * panel_bytes));
  std::vector<double> weights = std::vector<double>(outputs * groups * 32);
  rounded_group x[groups][6]{};
  std::minstd_rand random{};

  explicit coded_product(quantized_format given) : format(given) {
    for (index_t output = 0; output < outputs; ++output) {
      for (index_t block = 0; block < groups / format.block_groups(); ++block)
        add_run(output, block);
    }
    for (index_t i = 0; i < groups * 6; ++i) {
      rounded_group& group = x[i / 6][i % 6];
      for (int p = 0; p < 32; ++p) {
        group.steps[p] = static_cast<std::int16_t>(i % 6 == 0 ? -32767 : below(65535) - 32767);
        group.half_sums[p / 16] += group.steps[p];
      }
      group.scale = static_cast<float>(1 << below(4));
      group.sum = static_cast<float>(group.half_sums[0] + group.half_sums[1]) * group.scale;
    }
  }

  int below(int bound) { return static_cast<int>(random() >> 8) % bound; }

  void add_run(index_t output, index_t block) {
    const int scale = 1 << below(4);
    const int offset = format.has_offsets ? -(1 << below(4)) : 0;
    coded_run run{
        format.real == dtype::f16 ? f16(scale).bits : bf16(scale).bits, f16(offset).bits, {}, {}};
    for (auto& factor : run.factors)
      factor = static_cast<std::uint8_t>(below(1 << format.factor_bits));
    for (index_t i = 0; i < format.block_inputs(); ++i) {
      const int code = output == 0 ? (1 << format.bits) - 1 : below(1 << format.bits);
      run.codes[i] = static_cast<std::uint8_t>(code);
      const int of_scale = format.factor_bits == 0 ? 1
                           : format.has_offsets    ? run.factors[i / 32 * 2]
                                                   : run.factors[i / 16] - 128;
      const int of_offset = format.factor_bits == 0 ? 1 : run.factors[i / 32 * 2 + 1];
      weights.data()[output * groups * 32 + block * format.block_inputs() + i] =
          (code - format.zero()) * scale * of_scale + offset * of_offset;
    }
    run.store(format, panels.data() + output / 64 * panel_bytes + block * format.block_bytes(),
              output % 64);
  }

  /// Whether `sum` is that of a row and an output, but for its roundings.
  bool is_right(float sum, index_t row, index_t output) const {
    double exact = 0;
    double size = 0;
    for (index_t i = 0; i < groups * 32; ++i) {
      const rounded_group& group = x[i / 32][row];
      const double term =
          weights.data()[output * groups * 32 + i] * group.steps[i % 32] * group.scale;
      exact += term;
      size += std::abs(term);
    }
    return std::abs(sum - exact) <= 3e-7 * size;
  }
};

void check_kernels(const quantized_kernels& kernels, const coded_product& p) {
  const coded_groups all{p.format, p.panels.data(), 0, coded_product::groups};
  float alone[6][coded_product::outputs]{};
  for (index_t row = 0; row < 6; ++row) {
    rounded_group x[coded_product::groups];
    for (index_t g = 0; g < coded_product::groups; ++g) x[g] = p.x[g][row];
    kernels.of(p.format).one_row({all, 2, p.panel_bytes, x, 1, alone[row]});
    index_t wrong = 0;
    for (index_t output = 0; output < coded_product::outputs; ++output)
      wrong += p.is_right(alone[row][output], row, output) ? 0 : 1;
    CHECK(wrong == 0);
  }
  float few[4][64]{};
  kernels.of(p.format).few_rows({all, 1, p.panel_bytes, p.x[0], 6, few[0]});
  for (index_t row = 0; row < kernels.few; ++row)
    CHECK(std::equal(few[row], few[row] + 64, alone[row]));
  std::vector<unpacked_group> unpacked(coded_product::groups);
  kernels.of(p.format).unpack({all, unpacked.data()});
  for (const index_t rows : {2, 4, 6}) {
    float sums[6][64]{};
    kernels.rows[rows / 2 - 1](
        {p.format, unpacked.data(), coded_product::groups, p.x[0], 6, sums[0], 0, 0});
    for (index_t row = 0; row < rows; ++row)
      CHECK(std::equal(sums[row], sums[row] + 64, alone[row]));
  }
}

template <class... Targets>
void check_targets(dispatch::target_list<Targets...> targets, quantized_format format) {
  using choose = choose_quantized_kernels<float>;
  const coded_product product(format);
  ((Targets::level <= cpu_isa() ? check_kernels(choose::on<Targets>, product) : void()), ...);
  check_kernels(dispatch::pair_code<choose>(cpu_isa(), targets), product);
}

}  // namespace

TEST_CASE("pairs: the kernels agree with a plain loop and with each other, at the extremes too") {
  for (const gguf_type& type : gguf_types) {
    CAPTURE(type.name);
    if (type.is_readable() && type.has_blocks())
      check_targets(dispatch::compiled_targets{}, type.format);
  }
  check_targets(dispatch::compiled_targets{}, {4, dtype::bf16});
  check_targets(dispatch::compiled_targets{}, {8, dtype::bf16});
}
