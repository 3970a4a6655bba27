// The random choices of property tests.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <random>
#include <string>

#include "support/layouts.hpp"

namespace testing {

/// 1, unless the variable WEFT_TEST_SEED gives another.
inline unsigned test_seed() {
  const char* given = std::getenv("WEFT_TEST_SEED");
  return given != nullptr ? static_cast<unsigned>(std::stoul(given)) : 1;
}

/// Seeded choices that are the same with every standard library.
class dice {
 public:
  index_t between(index_t low, index_t high) {
    return low + static_cast<index_t>(random_() >> 8) % (high - low + 1);
  }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<index_t>(choices.size()) - 1)];
  }

  bool coin() { return between(0, 1) == 1; }
  layout any_layout() { return coin() ? layout::dense : layouts[between(0, 5)]; }

 private:
  std::minstd_rand random_{test_seed()};
};

}  // namespace testing

using testing::dice;
