// Copies of boxes, against a plain loop.
#include <vector>

#include "support/dice.hpp"
#include "support/testing.hpp"

using namespace weft;

namespace {

/// Steps that visit a block in a random order of its sides, with gaps and reversals. Returns the
/// block's length, and sets `first`.
index_t random_steps(dice& roll, const reference::integers& counts, reference::integers& steps,
                     index_t& first) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < counts.size(); ++i)
    order.insert(order.begin() + (roll.coin() ? 0 : roll.between(0, static_cast<index_t>(i))), i);
  index_t length = roll.one_of({1, 1, 1, 1, 2, 3});
  first = 0;
  for (const std::size_t i : order) {
    steps[i] = roll.between(0, 5) == 0 ? -length : length;
    first += steps[i] < 0 ? (counts[i] - 1) * length : 0;
    length *= counts[i] + roll.one_of({0, 0, 0, 1});
  }
  return length;
}

}  // namespace

TEMPLATE_TEST_CASE("copy: a random box arrives, and nothing else is written", "", std::uint8_t,
                   std::uint16_t, std::uint32_t, std::uint64_t) {
  dice roll;
  for (int turn = 0; turn < 600; ++turn) {
    reference::integers counts;
    for (index_t sides = roll.between(1, 4), room = 2000; sides > 0; --sides) {
      const auto wanted =
          roll.one_of<index_t>({2, 3, 4, roll.between(1, 20), roll.between(1, 150)});
      room /= counts.emplace_back(std::min(wanted, room));
    }
    reference::integers from(counts.size());
    reference::integers to(counts.size());
    index_t read = 0;
    index_t written = 0;
    const auto source = testing::laid_out<TestType>(
        shape<1>{random_steps(roll, counts, from, read)}, layout::dense);
    const auto target = testing::laid_out<TestType>(
        shape<1>{random_steps(roll, counts, to, written)}, layout::dense);
    if (turn % 5 == 0) from.back() = 0;
    // A target that overlaps itself gets one value throughout.
    if (turn % 7 == 0 && to.front() > 0 && to.back() > 0) {
      std::fill(from.begin(), from.end(), 0);
      to.front() = to.back() = std::min(to.front(), to.back());
    }
    for (index_t i = 0; i < source.size(); ++i)
      source.data()[i] = static_cast<TestType>(0x100000001 * (i % 251 + 1));
    std::fill_n(target.data(), target.size(), 0);

    std::vector<TestType> expected(static_cast<std::size_t>(target.size()));
    const reference::integers places = reference::offsets_of(counts, to);
    const reference::integers origins = reference::offsets_of(counts, from);
    for (std::size_t i = 0; i < places.size(); ++i)
      expected.data()[written + places[i]] = source.data()[read + origins[i]];
    detail::box elements;
    for (std::size_t i = 0; i < counts.size(); ++i) elements.add({counts[i], from[i], to[i]});
    detail::copy_box<sizeof(TestType)>(reinterpret_cast<const std::byte*>(source.data() + read),
                                       reinterpret_cast<std::byte*>(target.data() + written),
                                       elements);
    CAPTURE(counts, from, to);
    REQUIRE(std::equal(expected.begin(), expected.end(), target.data()));
  }
}

TEST_CASE("copy: a long run arrives at every distance near a page") {
  constexpr index_t length = 1500;
  for (index_t apart = 4090; apart <= 4135; ++apart) {
    std::vector<std::uint8_t> memory(6000);
    for (index_t i = 0; i < length; ++i) memory.data()[i] = static_cast<std::uint8_t>(i % 251 + 1);
    std::vector<std::uint8_t> expected = memory;
    std::copy_n(memory.begin(), length, expected.begin() + apart);
    auto* const first = reinterpret_cast<std::byte*>(memory.data());
    detail::copy_box<1>(first, first + apart, detail::box({length, 1, 1}));
    CAPTURE(apart);
    REQUIRE(std::equal(memory.begin(), memory.end(), expected.begin()));
  }
}
