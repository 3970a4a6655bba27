// The elementwise kernel, against plain loops.
#include <atomic>

#include "support/testing.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

TEST_CASE("map: a chain, at every size and layout") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto chain = [](const auto& x, const auto& y) { return relu(exp(x) * y) + 1; };
    return agrees_into(b, float_tolerance, chain, sample(1, sizes, a), sample(2, sizes, b));
  });
}

TEST_CASE("map: a plain copy between any two layouts") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto copy = [](const auto& x) { return x; };
    const testing::verdict bytes = agrees_into(b, 0, copy, sample<std::uint8_t>(1, sizes, a));
    return bytes ? agrees_into(b, 0, copy, sample(1, sizes, a)) : bytes;
  });
}

TEST_CASE("map: a row and a column broadcast from run-time sizes of 1") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto chain = [](const auto& x, const auto& r, const auto& c) { return x * r - c; };
    return agrees_into(a, float_tolerance, chain, sample(1, sizes, a),
                       sample(2, shape<2>{1, sizes[1]}, b), sample(3, shape<2>{sizes[0], 1}, b));
  });
}

TEST_CASE("map: columns that static sizes show to repeat, at every size and layout") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto scaled = [](const auto& x, const auto& shift, const auto& scale) {
      return (x - unsqueeze<1>(shift)) * unsqueeze<1>(scale);
    };
    return agrees_into(b, float_tolerance, scaled, sample(1, sizes, a), sample(2, sizes[0]),
                       sample(3, sizes[0]));
  });
}

TEST_CASE("map: types of every width in one chain") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto chain = [](const auto& bytes, const auto& halves, const auto& doubles) {
      return where(bytes > 4, halves * doubles, bytes);
    };
    return agrees_into(b, 0, chain, sample<std::int8_t>(1, sizes, a), sample<f16>(2, sizes, b),
                       sample<double>(3, sizes, a));
  });
}

TEST_CASE("map: four axes in any layouts") {
  const auto chain = [](const auto& x, const auto& y) { return permute<2, 0, 3, 1>(x) - y; };
  for (const layout a : testing::layouts) {
    for (const layout b : testing::layouts) {
      CAPTURE(a, b);
      CHECK(agrees_into(b, 0, chain, sample(1, shape<4>{3, 17, 2, 5}, a),
                        sample(2, shape<4>{2, 1, 5, 17}, b)));
    }
  }
}

TEST_CASE("map: records, buffers and threads are used where they should be") {
  const auto explained = [](const shape<2>& sizes, layout kind) {
    const auto x = testing::laid_out<float>(sizes, kind);
    return explain(testing::laid_out<float>(sizes, layout::dense), relu(exp(x) * x) + 1,
                   {.threads = &testing::pool_of(8)});
  };
  CHECK_THAT(explained({40001, 3}, layout::padded), ContainsSubstring("records of 3"));
  CHECK_THAT(explained({257, 255}, layout::transposed), ContainsSubstring("through buffers"));
  CHECK_THAT(explained({9, 9}, layout::dense), ContainsSubstring("on 1 thread"));
  CHECK_THAT(explained({2000, 2000}, layout::dense), ContainsSubstring("on 8 threads"));
}

TEST_CASE("map: stores that bypass the cache write every element, and no other") {
  const testing::tiny_tuning restored(false);
  detail::tuning.streaming_share_of_l3 = 0;
  const index_t count = detail::caches().l2 / 4 + 1001;
  const auto period = counting<double>(1001);
  const auto source = broadcast_to(period, count / 1001, 1001) + 1;
  auto memory = empty<double>(source.size() + 2);
  memory(0) = memory(source.size() + 1) = -1;
  const tensor_view<double, 2> dest = view(memory.data() + 1, source.shape());
  CHECK_THAT(explain(dest, source), ContainsSubstring("bypass the cache"));
  dest = source;
  const double* out = dest.data();
  index_t wrong = 0;
  for (index_t i = 0, n = dest.size(); i < n; ++i) wrong += out[i] != double(i % 1001 + 1);
  CHECK(wrong == 0);
  CHECK(memory(0) == -1);
  CHECK(memory(source.size() + 1) == -1);
}

TEST_CASE("map: several outputs bypass the cache, even if a vector is part of a cache line") {
  const testing::tiny_tuning tiny;
  constexpr index_t count = 5003;
  const auto x = counting(count);
  // Their cache lines start at the same element.
  auto memory = ones<bool>(2, 5056);
  const auto dests =
      std::tuple{slice(memory, 0, range(3, 3 + count)), slice(memory, 1, range(3, 3 + count))};
  const auto signs = std::tuple{sin(x) > 0, cos(x) > 0};
  CHECK_THAT(explain(dests, signs), ContainsSubstring("bypass the cache"));
  eval_into(dests, signs);
  index_t wrong = 0;
  for (index_t i = -3; i < memory.extent(1) - 3; ++i) {
    const bool is_outside = i < 0 || i >= count;
    wrong += memory(0, i + 3) != (is_outside || std::sin(double(i)) > 0);
    wrong += memory(1, i + 3) != (is_outside || std::cos(double(i)) > 0);
  }
  CHECK(wrong == 0);
}

TEST_CASE("map: shifted slices of one tensor count once against the cache") {
  const testing::tiny_tuning restored(false);
  detail::tuning.far_share_of_l2 = 0;
  const index_t count = detail::caches().l3 / 12;
  const auto x = empty<float>(count + 1);
  const auto y = empty<float>(count + 1);
  auto out = empty<float>(count);
  const range head(0, -1);
  const range tail(1, none);
  const auto explained = [&](const auto& other) {
    return explain(out, slice(x, head) - slice(other, tail), {.threads = &testing::pool_of(1)});
  };
  CHECK_THAT(explained(x), !ContainsSubstring("bypass"));
  CHECK_THAT(explained(y), ContainsSubstring("bypass"));
}

TEST_CASE("map: several threads bypass the cache only for more than it holds") {
  const auto explained = [](index_t eighths, int threads) {
    const auto x = empty<float>(detail::caches().l3 / 8 * eighths / 8);
    auto out = empty<float>(x.size());
    return explain(out, x + 1, {.threads = &testing::pool_of(threads)});
  };
  const testing::tiny_tuning restored(false);
  detail::tuning.far_share_of_l2 = 0;
  CHECK_THAT(explained(6, 1), !ContainsSubstring("bypass"));
  CHECK_THAT(explained(7, 1), ContainsSubstring("bypass"));
  CHECK_THAT(explained(7, 2), !ContainsSubstring("bypass"));
  CHECK_THAT(explained(9, 8), ContainsSubstring("bypass"));
}

TEST_CASE("map: a result depends on neither position nor neighbours") {
  const auto x = sample(1, 200);
  const auto formula = [](const tensor_view<float, 1>& v) { return sin(v * 1e4F) + v * v; };
  const tensor<float, 1> whole = formula(x);
  for (index_t first = 0; first < 70; ++first) {
    const range part(first, first + first % 37 + 1);
    CHECK(same(formula(slice(x, part)), values_of(slice(whole, part))));
  }
}

TEST_CASE("map: costly maths under a broadcast that only run-time sizes show is computed once") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto chain = [](const auto& x, const auto& y) { return x * exp(y * 0.5); };
    const shape<2> part{sizes[1] % 2 == 0 ? sizes[0] : 1, sizes[1] % 2 == 0 ? 1 : sizes[1]};
    return agrees_into(a, float_tolerance, chain, sample(1, sizes, a), sample(2, part, b));
  });
  std::atomic<int> calls = 0;
  const auto counted = elementwise_scalar([&](float v) { return ++calls, v + 1; }, counting(50, 1));
  CHECK(same(ones<float>(50, 300) * counted,
             reference::broadcast(values_of(counting(50, 1)) + 1, {50, 300})));
  CHECK(calls == 50);
}

TEST_CASE("map: cheap arithmetic on few operands and on many, also in place") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto chain = [](const auto& x, const auto& y, const auto& z) { return x * y - z; };
    const auto x = sample(1, sizes, a);
    const auto y = sample(2, sizes, b);
    const auto z = sample(3, shape<2>{sizes[0], sizes[0] % 3 == 0 ? 1 : sizes[1]}, b);
    const reference::array expected =
        chain(values_of(x), values_of(y), values_of(z)) - values_of(z);
    x = chain(x, y, z);
    x -= z;
    return same(x, expected, float_tolerance);
  });
}

TEST_CASE("map: a concat is read in pieces, through slices, permutations and broadcasts") {
  const testing::tiny_tuning shrunk;
  const auto chain = [](const auto& x, const auto& y, const auto& z) {
    return transpose(concat<1>(x, roll<0>(y, 2))) - z;
  };
  const auto check = [&](index_t left, index_t right, layout kind) {
    CAPTURE(left, right, kind);
    const auto x = sample(1, shape<2>{40, left}, kind);
    const auto y = sample(2, shape<2>{40, right}, kind);
    const auto z = sample(3, shape<3>{2, left + right, left % 2 == 0 ? 40 : 1}, kind);
    CHECK(agrees_into(kind, 0, chain, x, y, z));
    const auto joined = concat<1>(values_of(x), values_of(y));
    for (const shape<2> steps : {shape<2>{1, 1}, {1, 2}, {2, 1}}) {
      for (const index_t first : {index_t{0}, index_t{3}, left + 1}) {
        const index_t last = left + right - 1;
        CHECK(same(slice(concat<1>(x, y), range(1, 39, steps[0]), range(first, last, steps[1])) * 2,
                   2 * slice(joined, reference::range(1, 39, steps[0]),
                             reference::range(first, last, steps[1]))));
      }
    }
  };
  for (const layout kind : testing::layouts) {
    for (const index_t left : {0, 1, 20, 37}) check(left, 41 - left, kind);
  }
  const auto x = counting(9, 20);
  CHECK_THAT(explain(chain(x, x, counting(2, 40, 9))), ContainsSubstring("a piece on"));
}
