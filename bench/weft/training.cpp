// Steps of training in weft, written by hand as formulas with several outputs.
#include <cmath>
#include <tuple>

#include <weft/core.hpp>

#include "entries.hpp"

namespace bench {
namespace {

using weft::keepdims;
using weft::view;

entry adamw(const job& j) {
  const index n = j.count();
  entry step = repeat("weft", [g = view(j.in(3), n), w = view(j.out(), n), m = view(j.out() + n, n),
                               v = view(j.out() + 2 * n, n)] {
    constexpr adamw_settings s;
    const double rate = s.rate / (1 - std::pow(s.beta1, s.step));
    const double scale = 1 / (1 - std::pow(s.beta2, s.step));
    const auto update = [&](auto m1, auto v1) {
      return std::tuple{m1, v1,
                        (1 - s.rate * s.decay) * w - rate * m1 / (sqrt(v1 * scale) + s.epsilon)};
    };
    eval_into(std::tie(m, v, w), let(s.beta1 * m + (1 - s.beta1) * g,
                                     s.beta2 * v + (1 - s.beta2) * square(g), update));
  });
  step.start = [j] { start_adamw(j); };
  return step;
}

entry layer_norm_backward(const job& j) {
  const auto [rows, cols] = j.shape<2>();
  const auto statistic = [&, n = rows](index k) {
    return weft::unsqueeze<1>(view(j.in(3) + k * n, n));
  };
  return repeat("weft", [x = view(j.in(0), rows, cols), dy = view(j.in(1), rows, cols),
                         w = view(j.in(2), cols), mean = statistic(0), rstd = statistic(1),
                         dx = view(j.out(), rows, cols), dw = view(j.out() + rows * cols, cols),
                         db = view(j.out() + (rows + 1) * cols, cols)] {
    eval_into(std::tie(dx, dw, db), let((x - mean) * rstd, dy * w, [&](auto normed, auto g) {
                return std::tuple{(g - weft::mean<-1>(g, keepdims) -
                                   normed * weft::mean<-1>(g * normed, keepdims)) *
                                      rstd,
                                  weft::sum<0>(dy * normed), weft::sum<0>(dy)};
              }));
  });
}

}  // namespace

entry weft_training(const job& j) {
  return j.kind == op::adamw ? adamw(j) : layer_norm_backward(j);
}

}  // namespace bench
