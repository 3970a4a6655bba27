// Solves the heat equation on a plate with a stencil of slices, and writes the result as a picture.
//
//   ./run example heat [picture.bmp]
#include <cstdint>
#include <iostream>
#include <string>
#include <utility>

#include <weft/weft.hpp>

#include "support/picture.hpp"

using namespace weft;
using plate = tensor<float, 2>;

constexpr range inside(1, -1), before(none, -2), after(2, none);

// The temperatures inside the border, one explicit step later.
auto stepped(const plate& u) {
  const auto here = slice(u, inside, inside);
  const auto around = slice(u, before, inside) + slice(u, after, inside) +
                      slice(u, inside, before) + slice(u, inside, after);
  return here + 0.24 * (around - 4 * here);
}

// A hot ring and a hot bar on a cold plate.
plate initial(index_t size) {
  const auto x = linspace<float>(-1, 1, size);
  const auto y = slice(x, all, newaxis);
  const auto ring = abs(sqrt(square(x + 0.25) + square(y + 0.2)) - 0.4) < 0.08;
  const auto bar = (abs(x - 0.3) < 0.45) & (abs(y - 0.6) < 0.06);
  return where(ring | bar, 1.0, 0.0);
}

// From black through red and yellow to white.
tensor<std::uint8_t, 3> colours(const plate& u) {
  const fixed<float, 3> onset{0, 1, 2};
  const plate heat = u / max(u);
  return cast<std::uint8_t>(255 * clip(3 * unsqueeze<-1>(heat) - onset, 0, 1));
}

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "heat.bmp";
  plate now = initial(512);
  plate next = now;
  std::cout << "one step: " << explain(slice(next, inside, inside), stepped(now));

  for (int step = 0; step <= 2000; ++step) {
    if (step % 500 == 0) {
      std::cout << "step " << step << ": hottest " << max(now) << ", total heat " << sum(now)
                << '\n';
    }
    slice(next, inside, inside) = stepped(now);
    std::swap(now, next);
  }
  save_picture(path, colours(now));
  std::cout << "wrote " << path << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
