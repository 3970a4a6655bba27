// Seeded cases of random shapes, layouts and overlap. The operands and the destination are windows
// of one matrix, with any offsets and steps. WEFT_TEST_SEED chooses other cases.
#pragma once

#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "check.hpp"

namespace weft::gpu_test {

/// The whole matrix after one case.
struct outcome {
  std::string description;
  reference::array values;
  double tolerance;
};

/// `count` positions along one axis.
struct stretch {
  index_t first, step, count;

  template <class Range>
  Range as(index_t side) const {
    // Counted from the end, a stop before position 0 still means that.
    const index_t stop = first + count * step;
    return Range(first, stop < 0 ? -side - 1 : stop, step);
  }
};

struct window {
  stretch rows, cols;
};

/// The same choices for every place, and with every standard library.
class window_dice {
 public:
  static constexpr index_t side = 144;

  window_dice() {
    const char* given = std::getenv("WEFT_TEST_SEED");
    random_.seed(given != nullptr ? static_cast<unsigned>(std::stoul(given)) : 1);
  }

  index_t below(index_t limit) { return static_cast<index_t>(random_()) % limit; }

  /// On both sides of the sizes of vectors, teams and tiles.
  index_t size() {
    constexpr index_t sizes[] = {0, 1, 1, 2, 3, 4, 5, 8, 9, 12, 17, 31, 32, 33, 64, 65, 70};
    return sizes[below(std::ssize(sizes))];
  }

  index_t size_or_one(index_t full) { return below(5) == 0 ? 1 : full; }

  window any(index_t rows, index_t cols) { return {along(rows), along(cols)}; }

  /// Often `to` itself, where the sizes allow.
  window near(const window& to, index_t rows, index_t cols) {
    const bool fits = to.rows.count == rows && to.cols.count == cols;
    return fits && below(3) == 0 ? to : any(rows, cols);
  }

 private:
  /// Half are dense and aligned, as vector loads need. Many start early, so that they overlap.
  stretch along(index_t count) {
    if (below(2) == 0) return {4 * below(3), 1, count};
    const index_t step = 1 + below(2);
    const index_t span = std::max<index_t>(count - 1, 0) * step;
    const index_t low = below(below(2) == 0 ? 4 : side - span);
    return below(2) == 0 ? stretch{low, step, count} : stretch{low + span, -step, count};
  }

  std::mt19937 random_;
};

/// Assigns `formula(a, b)` to `to` in `place`, and expects what the reference evaluator gives for
/// untouched operands. Elements are small whole numbers, so sums are exact in any order.
template <class Place, class Formula>
outcome assigned(const Place& place, window_dice& dice, const char* name, double tolerance,
                 Formula formula, const window& to, const window& a, const window& b) {
  constexpr index_t side = window_dice::side;
  auto start = empty<float>(side, side);
  for (float& x : start) x = static_cast<float>(dice.below(7) - 3);

  auto held = place.put(start);
  const auto in_place = [&](const window& w) {
    return slice(held, w.rows.as<range>(side), w.cols.as<range>(side));
  };
  in_place(to) = formula(in_place(a), in_place(b));

  reference::array expected = as_array(start);
  const auto known = [&](const window& w) {
    return slice(expected, w.rows.as<reference::range>(side), w.cols.as<reference::range>(side));
  };
  const reference::array result =
      broadcast_to(formula(known(a), known(b)), to.rows.count, to.cols.count);
  auto value = result.values.begin();
  for (const index_t offset :
       reference::offsets_of(result.shape, {to.rows.step * side, to.cols.step})) {
    expected.values[static_cast<std::size_t>(to.rows.first * side + to.cols.first + offset)] =
        *value++;
  }

  outcome found{name, place.get(held), tolerance};
  for (const window& w : {to, a, b}) {
    for (const stretch& s : {w.rows, w.cols})
      detail::append(found.description, {" ", s.count, " from ", s.first, " by ", s.step, ";"});
  }
  const reference::verdict v = compare(found.values, expected, tolerance);
  expect(static_cast<bool>(v), found.description + " " + v.complaint);
  return found;
}

template <expression X>
auto row_softmax(const X& x) {
  return softmax(x);
}

inline reference::array row_softmax(const reference::array& x) {
  return exp(x) / sum<-1>(exp(x), reference::keepdims);
}

template <class Place>
std::vector<outcome> random_cases(const Place& place) {
  window_dice dice;
  std::vector<outcome> outcomes;
  for (int round = 0; round < 25; ++round) {
    const index_t m = dice.size();
    const index_t n = dice.below(4) == 0 ? m : dice.size();
    const index_t k = dice.below(4) == 0 ? n : dice.size();
    const index_t m_or_one = dice.size_or_one(m);
    const index_t n_or_one = dice.size_or_one(n);
    const auto check = [&](const char* name, double tolerance, auto formula,
                           const std::array<index_t, 4>& sizes) {
      const window to = dice.any(m, n);
      const window a = dice.near(to, sizes[0], sizes[1]);
      const window b = dice.near(to, sizes[2], sizes[3]);
      outcomes.push_back(assigned(place, dice, name, tolerance, formula, to, a, b));
    };
#define CASE(tolerance, formula, ...) \
  check(#formula, tolerance, [](const auto& a, const auto& b) { return formula; }, {__VA_ARGS__})
    CASE(0, a * b - 1, m, n_or_one, m_or_one, n);
    CASE(0, transpose(a) + b, n, m, m_or_one, n_or_one);
    CASE(0, unsqueeze<1>(sum<0>(a * b)), k, m, dice.size_or_one(k), m_or_one);
    CASE(0, relu(matmul(a, b)), m_or_one, k, k, n);
    if (n > 0) CASE(1e-6, row_softmax(a + b), m, n, m_or_one, n_or_one);
#undef CASE
  }
  return outcomes;
}

std::vector<outcome> random_cases_on_cpu();

}  // namespace weft::gpu_test
