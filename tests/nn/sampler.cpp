// How the chat example draws tokens.
#include "../../examples/models/sampler.hpp"

#include <cmath>

#include "nn/support.hpp"

TEST_CASE("sampler: tokens come as often as the temperature and the nucleus say") {
  const weft::tensor<float, 1> logits{std::log(1.F), std::log(6.F), -inf, std::log(3.F)};
  const auto follows = [&](double temperature, double top_p, std::initializer_list<double> shares) {
    constexpr int draws = 1000;
    models::sampler choose(temperature, top_p, 1);
    int counts[4]{};
    for (int i = 0; i < draws; ++i) ++counts[choose(logits)];
    const int* count = counts;
    // Four standard deviations.
    for (const double p : shares)
      CHECK(std::abs(*count++ - p * draws) <= 4 * std::sqrt(draws * p * (1 - p)));
  };
  follows(1, 1, {0.1, 0.6, 0, 0.3});
  follows(0.5, 1, {1. / 46, 36. / 46, 0, 9. / 46});
  follows(1, 0.7, {0, 2. / 3, 0, 1. / 3});
  follows(1, 0.5, {0, 1, 0, 0});
  follows(0, 1, {0, 1, 0, 0});
}
