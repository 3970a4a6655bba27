// The kernel for 8-bit weights, on every target that this CPU runs.
#include <cstdint>
#include <random>
#include <vector>

#include <weft/nn/cpu/quantized_kernel.hpp>

#include "support/catch.hpp"

namespace {

using namespace weft;
using namespace weft::detail;

/// Scales are powers of two, so the only rounding is that of each group's total, and of its sum.
void check_kernels(const quantized_kernels& kernels) {
  constexpr index_t groups = 2;
  std::minstd_rand random;
  std::vector<quantized_block> weights(groups);
  for (quantized_block& block : weights) {
    for (index_t i = 0; i < 32 * 64; ++i) {
      const int value = i % 64 == 0 ? -127 : static_cast<int>(random() % 255) - 127;
      block.pairs[i / 128][i % 64][i / 64 % 2] = static_cast<std::int8_t>(value);
      block.scales[i % 64] = 1 << random() % 4;
    }
  }
  std::int16_t activations[6][groups][32];
  float scales[6][groups];
  for (index_t i = 0; i < 6 * groups * 32; ++i) {
    const int value = i < 32 ? -32767 : static_cast<int>(random() % 65535) - 32767;
    activations[i / 64][i / 32 % 2][i % 32] = static_cast<std::int16_t>(value);
    scales[i / 64][i / 32 % 2] = static_cast<float>(1 << random() % 4);
  }
  for (const index_t rows : {1, 2, 4, 6}) {
    float sums[6][70];
    kernels.by_half_rows[rows / 2](
        {groups, groups, activations[0][0], scales[0], weights.data(), sums[0], 70, 0, 0});
    for (index_t i = 0; i < rows * 64; ++i) {
      const index_t row = i / 64;
      float expected = 0;
      for (index_t group = 0; group < groups; ++group) {
        double total = 0;
        for (index_t p = 0; p < 32; ++p) {
          total += activations[row][group][p] * double{weights.data()[group].value(p, i % 64)};
        }
        expected += static_cast<float>(total) * scales[row][group];
      }
      CAPTURE(rows, i);
      REQUIRE(sums[row][i % 64] == expected);
    }
  }
}

template <class... Targets>
void check_targets(dispatch::target_list<Targets...> targets) {
  using choose = choose_quantized_kernels<float>;
  ((Targets::level <= cpu_isa() ? check_kernels(choose::on<Targets>) : void()), ...);
  check_kernels(dispatch::pair_code<choose>(cpu_isa(), targets));
}

}  // namespace

TEST_CASE("pairs: integer dot products are exact, at the extremes too") {
  check_targets(dispatch::compiled_targets{});
}
