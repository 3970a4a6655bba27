// More elements than an `int` can count, through each operation, on two ranks.
#include <cstdint>

#include "expect.hpp"

namespace {

using namespace weft;
using bytes = tensor_view<std::uint8_t, 1>;

constexpr index_t count = (index_t{1} << 31) + 1001;

/// Changes with high bits of the index too, so that a wrapped offset shows.
std::uint8_t mark(index_t i, index_t salt) {
  return static_cast<std::uint8_t>(i + (i >> 13) * 3 + (i >> 22) * 5 + (i >> 31) * 7 + salt);
}

void fill(const bytes& x, index_t salt) {
  std::uint8_t* const data = x.data();
  for (index_t i = 0, n = x.size(); i < n; ++i) data[i] = mark(i, salt);
}

template <class F>
bool holds(const bytes& x, F f) {
  const std::uint8_t* const data = x.data();
  bool equal = x.size() == count;
  for (index_t i = 0; equal && i < count; ++i) equal = data[i] == static_cast<std::uint8_t>(f(i));
  return equal;
}

}  // namespace

int main() {
  const mpi::environment running;
  const mpi::communicator world;
  const int me = world.rank();
  if (world.size() != 2) return 2;
  auto x = empty<std::uint8_t>(count);

  fill(x, me);
  mpi::all_reduce(world, x);
  expect(holds(x, [](index_t i) { return mark(i, 0) + mark(i, 1); }), "all_reduce");

  fill(x, me);
  const bytes target = me == 0 ? bytes(x) : bytes(flip<0>(x));
  mpi::broadcast(world, target);
  expect(holds(x, [&](index_t i) { return mark(me == 0 ? i : count - 1 - i, 0); }),
         "broadcast into a flipped view");

  // One row among two ranks all goes to rank 0.
  fill(x, me);
  {
    auto row = mpi::scatter(world, unsqueeze<0>(x), 1);
    const auto sent = [](index_t i) { return mark(i, 1); };
    expect(me == 0 ? holds(slice(row, 0), sent) : row.size() == 0, "scatter");
    auto back = mpi::gather(world, row, 1);
    expect(me == 1 ? holds(slice(back, 0), sent) : back.size() == 0, "gather");
  }
  x = tensor<std::uint8_t, 1>();

  // Pages that are never touched cost nothing, so the outer halos take no memory.
  auto layers = empty<std::uint8_t>(3, count);
  fill(slice(layers, 1), me);
  mpi::exchange_halo(world, layers);
  expect(holds(slice(layers, me == 0 ? 2 : 0), [&](index_t i) { return mark(i, 1 - me); }),
         "exchange_halo");
  return report(world);
}
