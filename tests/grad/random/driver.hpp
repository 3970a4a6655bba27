// Runs one of the programs that check_programs.py writes, on each set of inputs that it has saved.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <weft/grad.hpp>

#include "support/tiny_tuning.hpp"

namespace random_gradients {

/// Even programs run on variables, and odd ones under `grad`.
template <int Program, std::size_t Rank0, std::size_t Rank1, std::size_t Rank2, class F>
void run(const std::string& folder, F f) {
  using namespace weft;
  for (int trial = 0;; ++trial) {
    const std::string stem =
        folder + "/" + std::to_string(Program) + "_" + std::to_string(trial) + "_";
    if (!std::filesystem::exists(stem + "0.npy")) return;
    const testing::tiny_tuning tuning(trial % 2 == 1);
    const auto x0 = load_npy<double, Rank0>(stem + "0.npy");
    const auto x1 = load_npy<double, Rank1>(stem + "1.npy");
    const auto x2 = load_npy<double, Rank2>(stem + "2.npy");
    const auto alias = load_npy<std::int64_t, 0>(stem + "alias.npy").item();
    const auto result_of = [&](auto& a, auto& b, auto& c) {
      if constexpr (Rank0 == Rank2) {
        if (alias == 0) c = a;
      }
      if constexpr (Rank1 == Rank2) {
        if (alias == 1) c = b;
      }
      return f(a, b, c);
    };
    const auto seed_for = [&]<class E>(const E& /*result*/) {
      return load_npy<double, E::rank>(stem + "seed.npy");
    };
    const auto save = [&](const auto&... gradients) {
      int k = 0;
      (save_npy(stem + "d" + std::to_string(k++) + ".npy", gradients), ...);
    };
    if constexpr (Program % 2 == 0) {
      variable a = x0;
      variable b = x1;
      variable c = x2;
      const auto result = result_of(a, b, c);
      backward(result, seed_for(result));
      save(a.grad(), b.grad(), c.grad());
    } else {
      const auto loss = [&](auto a, auto b, auto c) {
        const auto result = result_of(a, b, c);
        return sum(result * seed_for(result));
      };
      std::apply(save, grad(loss, x0, x1, x2));
    }
  }
}

}  // namespace random_gradients
