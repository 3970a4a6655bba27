// Solves the heat equation on a plate whose rows are split among the ranks, and checks the result
// against one process.
//
//   mpirun -n 3 build/release/bin/example_mpi_heat
#include <algorithm>
#include <iostream>
#include <utility>

#include <weft/core.hpp>
#include <weft/interop/mpi.hpp>

using namespace weft;
using plate = tensor<float, 2>;

constexpr index_t side = 256;
constexpr int steps = 500;
constexpr range inside(1, -1), before(none, -2), after(2, none);

// A hot ring on a plate whose border stays cold.
plate initial() {
  const auto x = linspace<float>(-1, 1, side);
  const auto y = slice(x, all, newaxis);
  return where(abs(sqrt(square(x + 0.25) + square(y + 0.2)) - 0.4) < 0.08, 1.0, 0.0);
}

// One explicit step for all but the outermost rows and columns.
void step(plate& now, plate& next) {
  const auto here = slice(now, inside, inside);
  const auto around = slice(now, before, inside) + slice(now, after, inside) +
                      slice(now, inside, before) + slice(now, inside, after);
  slice(next, inside, inside) = here + 0.24 * (around - 4 * here);
  std::swap(now, next);
}

plate solve_alone(plate now) {
  plate next = now;
  for (int i = 0; i < steps; ++i) step(now, next);
  return slice(now, inside);
}

// Each rank has some of the inner rows, between two halo rows. At the top and the bottom of the
// plate, the halo is the border.
plate solve_together(const mpi::communicator& world, const plate& start) {
  const plate mine = mpi::scatter(world, slice(start, inside));
  plate now = zeros<float>(mine.extent(0) + 2, side);
  plate next = now;
  slice(now, inside) = mine;
  for (int i = 0; i < steps; ++i) {
    mpi::exchange_halo(world, now);
    step(now, next);
  }
  return mpi::gather(world, slice(now, inside));
}

int main() try {
  const mpi::environment running;
  const mpi::communicator world;
  const plate start = world.rank() == 0 ? initial() : plate();
  const plate together = solve_together(world, start);
  if (world.rank() != 0) return 0;

  const bool same = std::ranges::equal(together, solve_alone(start));
  std::cout << steps << " steps on " << world.size() << " ranks: hottest "
            << std::ranges::max(together) << ", "
            << (same ? "every element equal to" : "DIFFERENT from") << " one process\n";
  return same ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
