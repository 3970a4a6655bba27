// attention, for few queries and for many, against a plain loop.
#include <cmath>

#include "nn/support.hpp"

using namespace weft;

TEST_CASE("attention: random sizes, masks and layouts") {
  dice roll;
  for (int turn = 0; turn < 120; ++turn) {
    const index_t batch = roll.between(1, 2);
    const index_t shared = roll.between(1, 2);
    const index_t queries = roll.one_of({1, 1, 2, 5, 9, 17, 64, 70, 131});
    const index_t heads = shared * (queries > 9 ? roll.between(1, 2) : roll.one_of({1, 3, 14}));
    const index_t keys = roll.one_of({0, 1, 7, 64, 97, queries > 9 ? 200 : 530});
    const index_t dim = roll.one_of({0, 3, 16, 20, 64});
    const index_t value_dim = roll.one_of({1, 8, 20, 70});
    const attention_options options{roll.coin(), roll.coin() ? std::optional(0.4) : std::nullopt};
    const layout kinds[] = {roll.any_layout(), roll.any_layout(), roll.any_layout()};
    const auto q = sample(1, shape<4>{batch, heads, queries, dim}, kinds[0]);
    const auto k = sample(2, shape<4>{roll.between(1, batch), shared, keys, dim}, kinds[1]);
    const auto v = sample(3, shape<4>{batch, shared, keys, value_dim}, kinds[2]);
    const shape<3> mask_shape{roll.coin() ? heads : 1, roll.coin() ? queries : 1,
                              turn % 7 > 0 ? keys : 1};
    const auto bias = sample(4, mask_shape, roll.any_layout());
    CAPTURE(q.shape(), k.shape(), v.shape(), mask_shape, options.causal, kinds[0], kinds[1]);
    const auto expected = [&](const reference::array& added) {
      return attended(values_of(q), values_of(k), values_of(v), added, options.causal,
                      options.scale.value_or(1 / std::sqrt(std::max(double(dim), 1.0))));
    };
    constexpr double tolerance = 2e-5;
    if (turn % 3 == 0) {
      REQUIRE(
          matches(attention(q, k, v, options) * 2, expected(0) * 2, tolerance, false, kinds[0]));
    } else if (turn % 3 == 1) {
      REQUIRE(matches(attention(q, k, v, bias, options), expected(values_of(bias)), tolerance));
    } else {
      REQUIRE(matches(attention(q, k, v, bias > 0.5, options),
                      expected(where(values_of(bias) > 0.5, 0, -double{inf})), tolerance));
    }
  }
}

TEST_CASE("attention: one query for each head, on whole vectors and several blocks of keys") {
  const auto q = sample(1, 1, 2, 1, 64);
  const auto k = sample(2, 1, 2, 530, 64);
  const auto v = sample(3, 1, 2, 530, 128);
  CHECK(same(attention(q, k, v),
             attended(values_of(q), values_of(k), values_of(v), 0, false, 0.125), 2e-5));
}

TEST_CASE("attention: a row that is masked out gives zeros, and NaN stays in its own row") {
  for (const index_t queries : {2, 40}) {
    tensor<float, 4> q = ones<float>(1, 1, queries, 4);
    const auto kv = ones<float>(1, 1, 300, 4);
    auto mask = zeros<float>(queries, 300);
    slice(mask, 0) = -inf;
    slice(mask, 1, range(0, 299)) = -inf;
    CHECK(same(slice(attention(q, kv, kv, mask), 0, 0, range(0, 2), 0), {2}, {0, 1}));
    q(0, 0, 0, 0) = not_a_number;
    CHECK(same(slice(attention(q, kv, kv), 0, 0, range(0, 2), 0), {2}, {not_a_number, 1}, 1e-6));
  }
}

TEST_CASE("attention: a hidden key or value changes nothing, whatever it holds") {
  dice roll;
  for (int turn = 0; turn < 60; ++turn) {
    const index_t queries = roll.one_of({1, 2, 5, 17, 70});
    const index_t keys = roll.one_of({3, 70, 300});
    const index_t dim = roll.one_of({1, 20, 64});
    const index_t bad_key = roll.between(0, keys - 1);
    const float bad = roll.one_of({not_a_number, inf, -inf});
    const bool causal = turn % 3 == 0;
    const auto q = sample(1, shape<4>{1, 2, queries, 8}, layout::dense);
    const auto k = sample(2, shape<4>{1, 1, keys, 8}, roll.any_layout());
    const auto v = sample(3, shape<4>{1, 1, keys, dim}, roll.any_layout());
    const auto bias = sample(4, shape<3>{1, queries, keys}, layout::dense);
    for (index_t i = 0; i < queries; ++i) {
      for (index_t j = 0; j < keys; ++j) {
        const bool sees = causal ? j <= i + keys - queries : roll.coin();
        bias(0, i, j) = sees ? 0 : -inf;
      }
    }
    CAPTURE(turn, queries, keys, dim, bad_key, bad);
    const auto attend = [&] {
      if (causal) return eval(attention(q, k, v, {.causal = true}));
      return turn % 3 == 1 ? eval(attention(q, k, v, bias)) : eval(attention(q, k, v, bias > -0.5));
    };
    const auto sees = [&](index_t i) { return bias(0, i, bad_key) == 0; };
    auto expected = attend();
    REQUIRE(same(expected,
                 attended(values_of(q), values_of(k), values_of(v), values_of(bias), false,
                          1 / std::sqrt(8.0)),
                 2e-5));

    v(0, 0, bad_key, dim / 2) = bad;
    for (index_t i = 0; i < 2 * queries; ++i) {
      if (sees(i / 2)) expected(0, i % 2, i / 2, dim / 2) = bad;
    }
    REQUIRE(same(attend(), values_of(expected)));

    k(0, 0, bad_key, 3) = not_a_number;
    for (index_t i = 0; i < 2 * queries * dim; ++i) {
      if (sees(i / dim / 2)) expected(0, i / dim % 2, i / dim / 2, i % dim) = not_a_number;
    }
    REQUIRE(same(attend(), values_of(expected)));
  }
}

TEST_CASE("attention: huge scores do not overflow") {
  for (const index_t queries : {1, 40}) {
    const auto keys = counting(1, 1, 300, 1);
    const auto y = attention(full<float>(1e20F, 1, 1, queries, 1), keys, keys);
    CHECK(same(slice(y, 0, 0, 0), {1}, {299}));
  }
}

TEST_CASE("attention: decoding from a 16-bit cache gives the rows of one causal pass") {
  const auto q = sample(1, 1, 4, 30, 16);
  const auto k = sample<f16>(2, 1, 2, 30, 16);
  const auto v = sample<f16>(3, 1, 2, 30, 16);
  const auto whole = attended(values_of(q), values_of(k), values_of(v), 0, true, 0.25);
  auto keys = full<f16>(not_a_number, 1, 2, 64, 16);
  auto values = keys;
  index_t length = 0;
  for (const index_t count : {20, 1, 1, 3, 5}) {
    const range fresh(length, length + count);
    const auto positions = arange<int>(length, length + count);
    index_copy<2>(keys, positions, slice(k, all, all, fresh));
    index_copy<2>(values, positions, slice(v, all, all, fresh));
    const range held(0, length += count);
    const auto y = attention(slice(q, all, all, fresh), slice(keys, all, all, held),
                             slice(values, all, all, held), {.causal = true});
    STATIC_REQUIRE(has_type<decltype(y), float>);
    STATIC_REQUIRE(plan_of<decltype(y)>.kernels == 1);
    CHECK(same(y, sliced(whole, 2, reference::range(length - count, length)), 1e-5));
  }
}

TEST_CASE("attention: its scratch does not grow with the length") {
  const auto scratch_for = [](index_t length) {
    const auto x = zeros<float>(1, 1, length, 8);
    auto y = x;
    memory_pool& pool = default_memory_pool();
    pool.trim();
    eval_into(y, attention(x, x, x), {.threads = &testing::pool_of(1)});
    return pool.stats().bytes_cached;
  };
  CHECK(scratch_for(512) == scratch_for(128));
}

TEST_CASE("attention: errors name the shapes") {
  const auto q = zeros<float>(2, 4, 3, 8);
  const auto kv = zeros<float>(2, 3, 5, 8);
  CHECK(SHAPE_ERROR(attention(q, kv, kv)) ==
        "weft::attention: queries [2, 4, 3, 8], keys [2, 3, 5, 8] and values [2, 3, 5, 8] do not "
        "agree: 3 heads do not divide 4");
  CHECK_THAT(SHAPE_ERROR(attention(q, q, zeros<float>(2, 4, 6, 8))), ContainsSubstring("3 != 6"));
  CHECK_THAT(SHAPE_ERROR(attention(q, zeros<float>(2, 4, 3, 7), q)), ContainsSubstring("8 != 7"));
  CHECK_THAT(SHAPE_ERROR(attention(q, q, q, zeros<bool>(3, 4))),
             ContainsSubstring("[3, 4] to [2, 4, 3, 3]"));
}
