// Fusion, proved by what is allocated and by how often a function is called.
#include <atomic>

#include "support/testing.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

namespace {

/// Checks the values, and returns how many temporaries the evaluation took.
template <class Formula, class... X>
int temporaries_of(Formula formula, const X&... operands) {
  testing::counting_resource memory;
  const auto e = formula(operands...);
  CHECK(same(eval(e, {.memory = &memory}), formula(values_of(operands)...), 2e-5));
  CHECK(memory.live == 0);
  CHECK(memory.allocations == 1 + plan_of<decltype(e)>.temporaries);
  return memory.allocations - 1;
}

/// Doubles its operand, and counts the elements that it sees.
struct counted_twice {
  std::atomic<int>* calls;

  float operator()(float x) const {
    ++*calls;
    return 2 * x;
  }
};

}  // namespace

TEST_CASE("fusion: each row of the table allocates its result and what its plan says") {
  const auto x = sample(1, 19, 19);
  const auto y = sample(2, 19, 19);
  const auto b = sample(3, 19);
  const auto temporaries = [&](auto formula) { return temporaries_of(formula, x, y, b); };
#define FORMULA(...)                                                                  \
  [](const auto& p, [[maybe_unused]] const auto& q, [[maybe_unused]] const auto& r) { \
    return __VA_ARGS__;                                                               \
  }
  CHECK(temporaries(FORMULA(relu(exp(p) * q) + 1)) == 0);
  CHECK(temporaries(FORMULA(silu(p) * q)) == 0);
  CHECK(temporaries(FORMULA(transpose(p) + q)) == 0);
  CHECK(temporaries(FORMULA(gelu(matmul(p, transpose(q)) + r) * r + p)) == 0);
  CHECK(temporaries(FORMULA(sqrt(sum<0>(square(p - q)) / 19))) == 0);
  CHECK(temporaries(FORMULA(p * rsqrt(mean<-1>(p * p, keepdims) + 1e-5) * r)) == 0);
  CHECK(temporaries(FORMULA(matmul(relu(matmul(p, q) + r), q) + r)) == 1);
  CHECK(temporaries(FORMULA(silu(matmul(p, transpose(q))) * matmul(p, transpose(p)))) == 0);
  CHECK(temporaries(FORMULA(p / sum(p))) == 1);
#undef FORMULA
}

TEST_CASE("fusion: a temporary is released once nothing more reads it") {
  const auto w = sample(1, 8, 8);
  testing::counting_resource memory;
  auto dest = zeros<float>(8, 8);
  eval_into(dest, matmul(matmul(matmul(matmul(w, w), w), w), w), {.memory = &memory});
  CHECK(memory.allocations == 3);
  CHECK(memory.most_live == 2);
}

TEST_CASE("sharing: a costly function that appears twice is computed once") {
  std::atomic<int> calls = 0;
  const auto x = sample(1, 5, 37);
  const auto y = sample(2, 5, 37);
  const auto twice = [&](const tensor_view<float, 2>& v) {
    return elementwise_scalar(counted_twice{&calls}, v);
  };
  const reference::array p = 2 * values_of(x);
  const reference::array q = 2 * values_of(y);

  SECTION("in one chain") {
    CHECK(same(twice(x) * twice(x), p * p, float_tolerance));
    CHECK(calls.exchange(0) == x.size());
    CHECK(same(twice(x) * twice(y), p * q, float_tolerance));
    CHECK(calls == 2 * x.size());
  }
  SECTION("in two passes over a row") {
    CHECK(same(twice(x) - max<1>(twice(x), keepdims), p - max<1>(p, keepdims), float_tolerance));
    CHECK(calls.exchange(0) == x.size());
    CHECK(same(twice(x) - max<1>(twice(y), keepdims), p - max<1>(q, keepdims), float_tolerance));
  }
  SECTION("under two reductions") {
    CHECK(same(max<1>(twice(x)) * max<1>(twice(x)), square(max<1>(p)), float_tolerance));
    CHECK(calls.exchange(0) == x.size());
    CHECK(same(max<1>(twice(x)) * max<1>(twice(y)), max<1>(p) * max<1>(q), float_tolerance));
  }
  SECTION("and broadcast") {
    const auto row = slice(x, 0);
    CHECK(same(y + elementwise_scalar(counted_twice{&calls}, row),
               values_of(y) + 2 * values_of(row), float_tolerance));
    CHECK(calls == row.size());
  }
}

TEST_CASE("sharing: a product that appears twice is computed once, and only then") {
  const auto a = sample(1, 9, 9);
  const auto b = sample(2, 9, 9);
  const auto gated = [](const auto& p, const auto& q, const auto& r) {
    return matmul(p, q) * sigmoid(matmul(p, r));
  };
  CHECK_THAT(explain(gated(a, b, b)), ContainsSubstring("computed once"));
  CHECK(agrees(1e-5, gated, a, b, b));
  // The transpose has the same type, address and shape.
  for (const tensor_view<float, 2>& other : {a, tensor_view<float, 2>(transpose(b))}) {
    CHECK_THAT(explain(gated(a, b, other)), !ContainsSubstring("computed once"));
    CHECK(agrees(1e-5, gated, a, b, other));
  }
}

TEST_CASE("sharing: terms that differ only in a scalar, a capture or a slice stay apart") {
  // The short cut for small work looks for no twins.
  const testing::tiny_tuning shrunk(GENERATE(false, true));
  const tensor<float, 1> x{1, 2, 3, 4};
  const auto shifted = [&](float by) { return elementwise([by](auto v) { return v + by; }, x); };
  const auto first = [&](index_t count) { return sum(slice(x, range(0, count))); };
  CHECK((sum(x * 2) - sum(x * 3)).item() == -10);
  CHECK(same(shifted(1) * shifted(2), {4}, {6, 12, 20, 30}));
  CHECK((first(3) - first(2)).item() == 3);
}

TEST_CASE("explain: tells the shapes, types, vector width and threads, and writes nothing") {
  const auto x = sample(1, 19, 19);
  const auto y = sample(2, 19, 19);
  const std::string text = explain(y, transpose(x) + y);
  CHECK_THAT(text, StartsWith("1 kernel, 0 temporaries") && ContainsSubstring("float[19, 19]"));
  CHECK_THAT(text, ContainsSubstring(std::string(simd::active_isa())) &&
                       ContainsSubstring(" lanes") && ContainsSubstring("on 1 thread"));
  CHECK_THAT(text, !ContainsSubstring("overlaps"));
  CHECK_THAT(explain(x, transpose(x) + y), ContainsSubstring("overlaps"));
  CHECK(same(y, values_of(sample(2, 19, 19))));
  CHECK_THAT(SHAPE_ERROR(explain(slice(y, 0), transpose(x) + y)), ContainsSubstring("fewer axes"));
}

TEST_CASE(
    "fusion: a last reshape is read in tiles if the destination allows, and is right either way") {
  const auto x = sample(1, 6, 20);
  const auto regrouped = [](const auto& v) { return reshape(transpose(v) + 1, 4, 30); };
  CHECK_THAT(explain(regrouped(x)), ContainsSubstring("20 records of 6"));
  for (const layout out : testing::layouts) CHECK(agrees_into(out, float_tolerance, regrouped, x));
  const auto twice = sample(2, 2, 4, 30);
  twice = regrouped(x);
  CHECK(same(twice, reference::broadcast(regrouped(values_of(x)), {2, 4, 30}), float_tolerance));
}

TEST_CASE("sharing: products of the same memory stay apart if only their depths differ") {
  const auto x = ones<float>(4, 4);
  const auto over = [&](index_t depth) {
    return matmul(slice(x, all, range(0, depth)), slice(x, range(0, depth)));
  };
  CHECK(same(over(2) + over(3), reference::broadcast(5, {4, 4})));
}

TEST_CASE("explain: a scan along an axis of size 1 is a copy") {
  CHECK_THAT(explain(cumsum<0>(ones<float>(1, 5))), ContainsSubstring("result: float[1, 5] = x0"));
}

TEST_CASE("explain: names each kind of kernel, and shows scalars of narrow types") {
  const auto x = ones<float>(1, 1, 20, 20);
  const auto says = [](const std::string& text, const char* kind, const char* choice) {
    CHECK_THAT(text, ContainsSubstring(kind) && ContainsSubstring(choice));
  };
  says(explain(attention(x, x, x)), "attention_epilogue", "blocks of 64 queries");
  says(explain(max_pool2d(x, {.kernel = 2})), "pooling_epilogue", "vectors along lines");
  says(explain(cumsum<2>(x)), "scan_epilogue", "lines at a time");
  const auto bytes = ones<std::int8_t>(3) * -7 + ones<std::int16_t>(3) * 300;
  says(explain(bytes), "-7", "300");
  CHECK(same(concat<0>(bytes, bytes), reference::broadcast(293, {6})));
}
