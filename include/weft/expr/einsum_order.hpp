// The order in which `einsum` multiplies its inputs.
#pragma once

#include <bit>

#include <weft/expr/einsum_equation.hpp>

namespace weft::detail {

struct input_pair {
  int first = 0;
  int second = 1;
};

/// The labels that multiplying two inputs loops over, and those of the product.
struct multiplication {
  label_set looped = 0;
  label_set kept = 0;

  multiplication() = default;
  constexpr multiplication(const equation& e, input_pair pair)
      : looped(e.inputs[pair.first].set() | e.inputs[pair.second].set()),
        kept(looped & e.needed_after(pair.first, pair.second)) {}

  /// The work and the memory. An unknown size counts as a middling one.
  constexpr double cost(const label_sizes& sizes) const {
    double work = 1;
    double memory = 1;
    for (label_set left = looped; left != 0; left &= left - 1) {
      const int label = std::countr_zero(left);
      const double size = sizes[label] == dyn ? 64 : static_cast<double>(sizes[label]);
      work *= size;
      if ((kept & label_bit(label)) != 0) memory *= size;
    }
    return work + memory;
  }
};

/// The two inputs whose product takes the least work and memory. Those that share a label come
/// before any outer product.
constexpr input_pair cheapest_pair(const equation& e) {
  input_pair best;
  double least = 0;
  bool best_shares = false;
  for (int j = 1; j < e.count; ++j) {
    for (int i = 0; i < j; ++i) {
      const bool shares = (e.inputs[i].set() & e.inputs[j].set()) != 0;
      const double cost = multiplication(e, {i, j}).cost(e.sizes);
      if (j == 1 || (shares == best_shares ? cost < least : shares)) {
        best = {i, j};
        least = cost;
        best_shares = shares;
      }
    }
  }
  return best;
}

/// The equation that is left when `product`, as the first input, replaces a pair.
constexpr equation after_contracting(const equation& e, input_pair pair, const labels& product) {
  equation rest = e;
  rest.inputs = {{product}};
  rest.count = 1;
  for (int i = 0; i < e.count; ++i) {
    if (i != pair.first && i != pair.second) rest.inputs[rest.count++] = e.inputs[i];
  }
  return rest;
}

/// The orders among which run-time sizes choose. Each starts with another pair, and goes on as the
/// static sizes suggest. The first is what those suggest throughout.
struct einsum_orders {
  /// Each order is compiled, so their number is limited.
  static constexpr int most_inputs = 5;
  static constexpr int most = 4;

  struct order {
    input_pair first;
    list<multiplication, most_inputs - 1> steps{};
  };

  list<order, most> all{};
  int count = 0;

  constexpr explicit einsum_orders(const equation& e) {
    label_set used = 0;
    bool has_unknown = false;
    for (const labels& input : e.inputs) used |= input.set();
    for (const index_t size : e.sizes) has_unknown |= size == dyn;
    // With more labels, a step of some order might need too many axes.
    if (!has_unknown || e.count < 3 || e.count > most_inputs || std::popcount(used) >= max_rank)
      return;
    const input_pair usual = cheapest_pair(e);
    add(e, usual);
    for (int j = e.count - 1; j > 0; --j) {
      for (int i = j - 1; i >= 0 && count < most; --i) {
        if ((e.inputs[i].set() & e.inputs[j].set()) != 0 && (i != usual.first || j != usual.second))
          add(e, {i, j});
      }
    }
  }

  int cheapest(const label_sizes& sizes) const {
    int best = 0;
    double least = 0;
    for (int k = 0; k < count; ++k) {
      double cost = 0;
      for (const multiplication& step : all[k].steps) cost += step.cost(sizes);
      if (k > 0 && cost >= least) continue;
      best = k;
      least = cost;
    }
    return best;
  }

 private:
  constexpr void add(equation e, input_pair pair) {
    order& added = all[count++] = {pair};
    for (int step = 0; e.count > 1; ++step, pair = cheapest_pair(e)) {
      const label_set kept = (added.steps[step] = {e, pair}).kept;
      const labels& first = e.inputs[pair.first];
      e = after_contracting(
          e, pair, first.only(kept).append(e.inputs[pair.second].only(kept & ~first.set())));
    }
  }
};

}  // namespace weft::detail
