// The functions that make tensors, random ones included.
#include <algorithm>
#include <cmath>
#include <vector>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("makers: filled tensors") {
  const auto x = full<int>(7, 1, std::size_t{2});
  CHECK(same(x, {1, 2}, {7, 7}));
  CHECK(same(zeros<f16>(x.shape()), {1, 2}, {0, 0}));
  CHECK(same(ones<bool>(2), {2}, {1, 1}));
  CHECK(same(ones<float>(), {}, {1}));
  CHECK(same(empty<float>(3, 0), {3, 0}, {}));
  CHECK(same(zeros_like(transpose(x) + 1), {2, 1}, {0, 0}));
  CHECK(same(ones_like(x), {1, 2}, {1, 1}));
  CHECK(same(full_like<float>(x, 0.5), {1, 2}, {0.5, 0.5}));
  CHECK(same(eye<float>(2), {2, 2}, {1, 0, 0, 1}));
  STATIC_REQUIRE(std::is_same_v<decltype(empty_like(x)), tensor<int, 2>>);
}

TEST_CASE("makers: sizes in braces") {
  const std::size_t two = 2;
  CHECK(same(zeros<float>({1, two}), {1, 2}, {0, 0}));
  CHECK(same(full<int>(7, {two}), {2}, {7, 7}));
  CHECK(same(normal<float>(1, {2, 3}), values_of(normal<float>(1, 2, 3))));
  const auto x = counting(6);
  CHECK(same(reshape(x, {two, -1}), {2, 3}, {0, 1, 2, 3, 4, 5}));
  CHECK(same(view(x.data(), {1, 2}), {1, 2}, {0, 1}));
  CHECK(same(strided_view(x.data(), {2, 2}, {1, 3}), {2, 2}, {0, 3, 1, 4}));
  CHECK(broadcast_to(x, {4, 6}).shape() == shape<2>{4, 6});
  CHECK(SHAPE_ERROR(ones<float>({2, -1})) == "weft::ones: negative size in [2, -1]");
}

TEST_CASE("makers: sizes in a vector take their rank from the result") {
  const std::vector<index_t> sizes{1, 2};
  tensor<float, 2> x = ones<float>(sizes);
  CHECK(same(x, {1, 2}, {1, 1}));
  x = reshape(counting(2) * 3, sizes);
  CHECK(same(x, {1, 2}, {0, 3}));
  const tensor_view<float, 2> alias = view(x.data(), std::vector{2, 1});
  CHECK(same(alias, {2, 1}, {0, 3}));
  const auto as_vector = [&]() -> tensor<float, 1> { return zeros<float>(sizes); };
  CHECK(SHAPE_ERROR(as_vector()) == "weft::zeros: got 2 sizes for a result of rank 1");
}

TEST_CASE("makers: a floating value becomes an integer as in `cast`") {
  CHECK(full<int>(1e20).item() == INT32_MAX);
  CHECK(full<std::int64_t>(-inf).item() == INT64_MIN);
  CHECK(full<std::uint64_t>(0x1p64).item() == UINT64_MAX);
  CHECK(full<unsigned>(-1.5).item() == 0);
  CHECK(full<std::uint8_t>(300.9).item() == 44);
  CHECK(full_like(ones<int>(), not_a_number).item() == 0);
  CHECK(same(linspace<int>(0, 1e10, 2), {2}, {0, INT32_MAX}));
}

TEST_CASE("makers: impossible sizes") {
  CHECK(SHAPE_ERROR(zeros<float>(2, -1)) == "weft::zeros: negative size in [2, -1]");
  CHECK_THAT(SHAPE_ERROR(ones<float>(index_t{1} << 32, index_t{1} << 32)),
             ContainsSubstring("too many"));
  CHECK_THAT(SHAPE_ERROR(arange<int>(0, 5, 0)), StartsWith("weft::arange"));
  CHECK_THAT(SHAPE_ERROR(arange<std::uint64_t>(INT64_MAX, (1ULL << 63) + 2)),
             EndsWith("beyond index_t"));
  CHECK_THAT(SHAPE_ERROR(arange<float>(inf)), ContainsSubstring("too long"));
  CHECK_THAT(SHAPE_ERROR(linspace<float>(0, 1, -1)), StartsWith("weft::linspace"));
}

TEST_CASE("makers: ranges") {
  CHECK(same(arange<float>(3), {3}, {0, 1, 2}));
  CHECK(same(arange<int>(-1, 2), {3}, {-1, 0, 1}));
  CHECK(same(arange<int>(5, 0, -2), {3}, {5, 3, 1}));
  CHECK(same(arange<int>(3, 1), {0}, {}));
  CHECK(same(arange<double>(0, 1, 0.3), {4}, {0, 0.3, 0.6, 0.9}, 1e-15));
  CHECK(arange<std::int64_t>((index_t{1} << 60) + 1, (index_t{1} << 60) + 3)(1) % 4 == 2);
  CHECK(arange<float>(0, 1, 0.01F).size() == 100);
  for (int n = 1; n < 3000; ++n) {
    const float step = 1 / static_cast<float>(n);
    REQUIRE(arange<float>(0, 1, step).size() == n);
    REQUIRE(arange<double>(2.0, -1.0, -step).size() == 3 * n);
    REQUIRE(arange<float>(0.7F, static_cast<float>(0.7 + n * 0.1), 0.1F).size() == n);
  }
  CHECK(arange<float>(0.0F, 4000000.25F, 1.0F).size() == 4000001);
  CHECK(arange<double>(1, 1.3, 0.1).size() == 4);  // As in NumPy.
  CHECK(arange<float>(0.0F, 0.3F, 0.1F).size() == 3);
  CHECK(arange<float>(0.0F, 0.31F, 0.1F).size() == 4);
  CHECK(arange<int>(100000000, 100000008.0F).size() == 8);
  CHECK(same(arange<double>(0, 1, inf), {1}, {0}));
  CHECK(same(linspace<float>(1, -1, 5), {5}, {1, 0.5, 0, -0.5, -1}));
  CHECK(same(linspace<float>(2, 3, 1), {1}, {2}));
  CHECK(linspace<double>(0, 0.7, 50)(49) == 0.7);
}

TEST_CASE("random: the distributions have the right range and moments") {
  constexpr index_t n = 40000;
  // Five standard errors, for values whose own deviation is `spread`.
  const auto near = [](const reference::array& values, double mean, double spread) {
    return compare(reference::mean(values), mean, 5 * spread / std::sqrt(double{n}));
  };
  const reference::array u = values_of(uniform<float>(1, n));
  const reference::array g = values_of(normal<double>(1, n));
  CHECK(near(u, 0.5, 0.29));
  CHECK(near(u * u, 1.0 / 3, 0.3));
  CHECK(near(g, 0, 1));
  CHECK(near(g * g, 1, 1.42));
  CHECK(near(g > 2, 0.02275, 0.15));
  CHECK(near(g * roll<0>(g, 1), 0, 1));
  CHECK(near(g * (u - 0.5), 0, 0.29));
  CHECK(near(g * values_of(normal<double>(2, n)), 0, 1));
  const auto coarse = uniform<bf16>(1, n);
  CHECK(std::ranges::all_of(coarse, [](float v) { return v >= 0 && v < 1; }));
}

TEST_CASE("random: a seed gives the same numbers on any thread count") {
  set_num_threads(1);
  const auto alone = normal<float>(7, 300, 100);
  set_num_threads(3);
  CHECK(same(normal<float>(7, alone.shape()), values_of(alone)));
  set_num_threads(0);
}

TEST_CASE("random: permutations are complete, and each is as likely") {
  const reference::array order = values_of(permutation(1, 100));
  CHECK(same(counting(100), sort<0>(order)));
  CHECK(!same(counting(100), order));
  CHECK(permutation(1, 0).size() == 0);
  auto seen = zeros<int>(3, 3);
  for (int seed = 0; seed < 6000; ++seed) {
    const auto p = permutation(seed, 3);
    ++seen(p(0), p(1));
  }
  CHECK(same(seen, {3, 3}, {0, 1000, 1000, 1000, 0, 1000, 1000, 1000, 0}, 0.15));
}
