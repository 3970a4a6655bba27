// Holds one of each thing that the pretty-printers know, for commands.gdb to print.
#include <cstdint>
#include <utility>

#include <weft/expr/axes.hpp>
#include <weft/expr/slice.hpp>
#include <weft/tensor/makers.hpp>

void stop_here() {}

int main() {
  using namespace weft;
  tensor<float, 2> matrix{{0, 1.5F, 2}, {3, 4, 5}};
  [[maybe_unused]] const tensor<float, 2>& reference = matrix;
  const shaped<int, 2, 1> all_static{{7}, {8}};
  const shaped<bool, dyn, 2> part_static{{true, false}};
  [[maybe_unused]] const fixed<std::int8_t, 3> bytes{-1, 65, 0};
  const tensor<f16, 1> halves{0.5F, -2048};
  [[maybe_unused]] const bf16 brain = 3.5F;
  const auto turned = flip<1>(transpose(matrix));
  const auto one = slice(all_static, 1, 0);
  const tensor<double, 2> nothing;
  tensor<int, 1> moved{1, 2};
  const tensor<int, 1> taken = std::move(moved);
  auto large = empty<int>(1000, 1000);
  for (int i = 0; i < 8; ++i) large(0, i) = i;
  stop_here();
  return 0;
}
