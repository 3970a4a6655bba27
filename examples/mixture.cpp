// Fits a mixture of Gaussians to points in a plane, by following the gradient of their likelihood.
//
//   ./run example mixture [picture.bmp]
#include <cmath>
#include <cstdio>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <string>

#include <weft/grad.hpp>

#include "support/picture.hpp"

using namespace weft;
using matrix = tensor<float, 2>;

// A model has a column for each Gaussian, and these rows. Any values give a valid mixture.
enum row : index_t { centre_x, centre_y, log_width, log_height, slant, log_weight, rows };

// [point, Gaussian]: the logarithm of each weighted density. `x` and `y` are columns.
auto log_densities(const auto& model, const matrix& x, const matrix& y) {
  const auto of = [&](row r) { return slice(model, r); };
  const auto bell = [](auto dx, auto dy, auto log_w, auto log_h, auto s) {
    const auto distance = square(dx * exp(-log_w)) + square((dy - s * dx) * exp(-log_h));
    return -distance / 2 - log_w - log_h - std::log(2 * std::numbers::pi);
  };
  return log_softmax<0>(of(log_weight)) + elementwise(bell, x - of(centre_x), y - of(centre_y),
                                                      of(log_width), of(log_height), of(slant));
}

// Adam, which scales each parameter's step by the size of its recent gradients.
matrix fit(matrix model, const matrix& x, const matrix& y) {
  const auto surprise = [&](auto m) { return -mean(logsumexp<1>(log_densities(m, x, y))); };
  matrix drift = zeros<float>(model.shape());
  matrix spread = drift;
  for (int step = 0; step <= 200; ++step) {
    const auto [loss, slope] = value_and_grad(surprise, model);
    if (step % 50 == 0) std::printf("step %3d   mean log likelihood %.4f\n", step, -loss);
    drift = 0.9 * drift + 0.1 * slope;
    spread = 0.99 * spread + 0.01 * square(slope);
    model -= 0.03 * drift / (sqrt(spread) + 1e-8);
  }
  return model;
}

// The plane from -6 to 6, with bands of equal density in each Gaussian's colour, under the points.
tensor<std::uint8_t, 3> plot(const matrix& model, const matrix& x, const matrix& y) {
  constexpr index_t side = 600;
  constexpr float per_unit = side / 12.0F;
  const matrix pixels = reshape(arange<float>(side * side), -1, 1);
  const matrix fitted = log_densities(model, matrix(pixels % side / per_unit - 6),
                                      matrix(6 - floor_divide(pixels, side) / per_unit));
  const matrix inks{{0, 20, 22}, {22, 4, 18}, {22, 12, 0}};
  const matrix bands = clip(floor(fitted) + 9, 0, 9);
  tensor<std::uint8_t, 3> picture =
      reshape(cast<std::uint8_t>(relu(255 - matmul(bands, inks))), side, side, 3);
  for (index_t i = 0; i < x.size(); ++i) {
    const auto column = static_cast<index_t>((6 + x(i, 0)) * per_unit);
    const auto line = static_cast<index_t>((6 - y(i, 0)) * per_unit);
    if (column >= 0 && line >= 0)
      slice(picture, range(line, line + 2), range(column, column + 2)) = 0;
  }
  return picture;
}

int main(int argc, char** argv) try {
  if (argc > 2) throw std::runtime_error("usage: mixture [picture.bmp]");

  // Half the points come from the first Gaussian, a third from the second and the rest from the
  // last.
  constexpr index_t count = 3000;
  const matrix truth{
      {-2, 2.5F, 1}, {1, 2, -3}, {0, -0.5F, 0.2F}, {-0.7F, -0.1F, -1}, {0.8F, -1, 0}};
  const tensor<int, 1> sources{0, 0, 0, 1, 1, 2};
  const tensor<float, 3> own =
      unsqueeze<2>(take<1>(truth, take<0>(sources, arange<int>(count) % 6)));
  const matrix dx = normal<float>(3, count, 1) * exp(slice(own, log_width));
  const matrix x = slice(own, centre_x) + dx;
  const matrix y = slice(own, centre_y) + slice(own, slant) * dx +
                   normal<float>(2, count, 1) * exp(slice(own, log_height));

  // Three round Gaussians of equal weight, near the origin.
  matrix start = zeros<float>(rows, 3);
  slice(start, range(0, 2)) = matrix{{-1, 1, 0}, {0, 1, -1}};
  const matrix model = fit(start, x, y);

  const tensor<float, 1> weights = softmax<0>(slice(model, log_weight));
  for (index_t k = 0; k < 3; ++k) {
    std::printf("weight %.2f   centre %4.1f %4.1f   (drawn around %4.1f %4.1f)\n", weights(k),
                model(centre_x, k), model(centre_y, k), truth(centre_x, k), truth(centre_y, k));
  }
  const std::string path = argc > 1 ? argv[1] : "mixture.bmp";
  save_picture(path, plot(model, x, y));
  std::cout << "wrote " << path << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
