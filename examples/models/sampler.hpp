// Chooses the next token from its logits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

#include <weft/weft.hpp>

namespace models {

/// At a temperature of 0 it takes the likeliest. Otherwise it draws from the fewest likeliest
/// tokens whose probabilities add up to `top_p` (Holtzman et al., 2020).
class sampler {
 public:
  sampler(double temperature, double top_p, std::uint64_t seed)
      : temperature_(temperature), top_p_(top_p), random_(seed) {}

  std::int32_t operator()(const weft::tensor<float, 1>& logits) {
    using namespace weft;
    if (temperature_ == 0) return static_cast<std::int32_t>(argmax(logits).item());
    const tensor<index_t, 1> order =
        top_p_ < 1 ? eval(argsort(-logits)) : arange<index_t>(logits.size());
    const tensor<double, 1> weights =
        exp(cast<double>(take<0>(logits, order) - max(logits).item()) / temperature_);
    const tensor<double, 1> reached = cumsum<0>(weights);
    // The first token at which the total reaches a share of `whole`.
    const auto first_with = [&](double share, double whole) {
      return std::lower_bound(reached.begin(), reached.end() - 1, share * whole);
    };
    const double kept = *first_with(top_p_, reached(reached.size() - 1));
    const double draw = static_cast<double>((random_() >> 11) + 1) * 0x1p-53;
    return static_cast<std::int32_t>(order(first_with(draw, kept) - reached.begin()));
  }

 private:
  double temperature_, top_p_;
  std::mt19937_64 random_;
};

}  // namespace models
