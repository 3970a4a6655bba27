// Formulas that are one kernel although they take several passes, or have several outputs.
#include <tuple>
#include <vector>

#include "support/testing.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

namespace {

using arrays = std::vector<reference::array>;
using evaluation = detail::function_ref<arrays(const eval_options&)>;

template <class... X>
arrays all_values(const std::tuple<X...>& results) {
  return std::apply([](const auto&... x) { return arrays{values_of(x)...}; }, results);
}

template <class... X>
requires(std::is_same_v<X, reference::array>&&...) arrays listed(const std::tuple<X...>& results) {
  return std::apply([](const auto&... x) { return arrays{x...}; }, results);
}

/// Returns the results, which must have the same bits on any number of threads.
arrays on_any_threads(evaluation run) {
  arrays alone = run({.threads = &testing::pool_of(1)});
  for (const int threads : {2, 3, 8}) {
    const arrays shared = run({.threads = &testing::pool_of(threads)});
    for (std::size_t i = 0; i < alone.size(); ++i) CHECK(compare(shared[i], alone[i], 0));
  }
  return alone;
}

void check_values(evaluation run, const arrays& expected, double tolerance) {
  // Slabs go first, before the pool holds right values that a wrong read could find.
  for (const bool in_slabs : {true, false}) {
    const testing::tiny_tuning shrunk(in_slabs);
    const arrays found = on_any_threads(run);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      CAPTURE(in_slabs, i);
      CHECK(compare(found[i], expected[i], tolerance));
    }
  }
}

void check_memory(evaluation run, int results) {
  testing::counting_resource memory;
  default_memory_pool().trim();
  run({.threads = &testing::pool_of(1), .memory = &memory});
  CHECK(memory.allocations == results);
  CHECK(static_cast<index_t>(default_memory_pool().stats().bytes_cached) <=
        3 * detail::caches().l2);
  // Large operands take minutes under sanitizers, and check_values already varies the threads.
#if !defined(WEFT_ADDRESS_SANITIZER)
  on_any_threads(run);
#endif
}

/// A formula that gives a tuple, for weft's tensors and for the reference's.
template <class Formula>
struct one_kernel {
  Formula formula;

  /// Right on small operands, whole and in tiny slabs.
  template <class... X>
  const one_kernel& is_right(double tolerance, const X&... operands) const {
    const auto outputs = formula(operands...);
    check_values([&](const eval_options& options) { return all_values(eval(outputs, options)); },
                 listed(formula(values_of(operands)...)), tolerance);
    return *this;
  }

  /// Allocates only its results, on operands for which any temporary would be larger than the
  /// cache.
  template <class... X>
  void stays_in_cache(const X&... operands) const {
    const auto outputs = formula(operands...);
    check_memory([&](const eval_options& options) { return all_values(eval(outputs, options)); },
                 std::tuple_size_v<decltype(outputs)>);
  }
};

template <class Formula>
one_kernel(Formula) -> one_kernel<Formula>;

/// So many rows of `cols` floats are four times the second-level cache.
index_t rows_past_cache(index_t cols) { return detail::caches().l2 / cols + 1; }

}  // namespace

TEST_CASE("kernels: an AdamW update, in place") {
  const auto update = [](const auto& m, const auto& v, const auto& w, const auto& g) {
    const auto m1 = 0.9 * m + 0.1 * g;
    const auto v1 = 0.999 * v + 0.001 * g * g;
    return std::tuple{m1, v1, 0.99 * w - 0.1 * m1 / (sqrt(v1) + 1e-8)};
  };
  const index_t n = rows_past_cache(1);
  const auto m = sample(1, n);
  const auto v = sample(2, n);
  const auto w = sample(3, n);
  const auto g = sample(4, n);
  v = abs(v);
  const arrays expected = listed(update(values_of(m), values_of(v), values_of(w), values_of(g)));
  STATIC_REQUIRE(plan_of<decltype(update(m, v, w, g))>.kernels == 1);
  testing::counting_resource memory;
  eval_into(std::tie(m, v, w), update(m, v, w, g), {.memory = &memory});
  CHECK(memory.allocations == 0);
  CHECK(same(m, expected[0], float_tolerance));
  CHECK(same(v, expected[1], float_tolerance));
  CHECK(same(w, expected[2], 1e-5));
}

TEST_CASE("kernels: minimum, maximum and argmin go through memory once") {
  const one_kernel extremes{[](const auto& x) {
    return std::tuple{min<0>(x), max<0>(x), argmin<0>(x)};
  }};
  const auto tall = sample(2, rows_past_cache(100), 100);
  extremes.is_right(0, sample(1, 77, 21)).stays_in_cache(tall);
  CHECK_THAT(explain(extremes.formula(tall)),
             ContainsSubstring("in slabs") && !ContainsSubstring("pass 2"));
  // The first of equal elements wins, also from one slab to the next.
  const auto equal = sample(1, 77, 3);
  equal = 1;
  extremes.is_right(0, equal);
}

TEST_CASE("kernels: a norm with its statistics, named or repeated") {
  const one_kernel named{[](const auto& x) {
    return let(mean<-1>(x, keepdims), [&](const auto& mu) {
      return let(rsqrt(mean<-1>(square(x - mu), keepdims) + 1e-5), [&](const auto& r) {
        return std::tuple{(x - mu) * r, mu, r};
      });
    });
  }};
  const one_kernel repeated{[](const auto& x) {
    const auto r = rsqrt(mean<-1>(x * x, keepdims) + 1e-5);
    return std::tuple{x * r, r};
  }};
  const auto x = sample(1, 37, 50);
  const auto tall = sample(2, rows_past_cache(1), 4);
  named.is_right(1e-5, x).stays_in_cache(tall);
  repeated.is_right(1e-5, x).stays_in_cache(tall);
}

TEST_CASE("kernels: layer norm's backward pass, which may overwrite the incoming gradient") {
  const one_kernel backward{[](const auto& x, const auto& dy, const auto& w) {
    return let(x - mean<-1>(x, keepdims), [&](const auto& centred) {
      return let(rsqrt(mean<-1>(square(centred), keepdims) + 1e-5), [&](const auto& r) {
        return let(centred * r, dy * w, [&](const auto& n, const auto& g) {
          return std::tuple{(g - mean<-1>(g, keepdims) - n * mean<-1>(g * n, keepdims)) * r,
                            sum<0>(dy * n), sum<0>(dy)};
        });
      });
    });
  }};
  const auto x = sample(1, 75, 40);
  const auto dy = sample(2, 75, 40);
  const auto w = sample(3, 40);
  const index_t rows = rows_past_cache(40);
  backward.is_right(2e-5, x, dy, w).stays_in_cache(sample(4, rows, 40), sample(5, rows, 40), w);

  const arrays expected = listed(backward.formula(values_of(x), values_of(dy), values_of(w)));
  const auto dw = sample(6, 40);
  const auto db = sample(7, 40);
  const testing::tiny_tuning shrunk;
  CHECK_THAT(explain(std::tie(dy, dw, db), backward.formula(x, dy, w)),
             !ContainsSubstring("overlaps"));
  // Every slab reads all of `w`, so that cannot be written until the end.
  eval_into(std::tie(dy, w, db), backward.formula(x, dy, w));
  CHECK(same(dy, expected[0], 2e-5));
  CHECK(same(w, expected[1], 2e-5));
}

TEST_CASE("kernels: a destination is not written while another output has yet to read it") {
  const auto x = sample(1, 30, 20);
  const auto sums = sample(2, 20);
  const reference::array before = values_of(x);
  const testing::tiny_tuning shrunk;
  eval_into(std::tie(x, sums), std::tuple{x + 1, sum<0>(flip<0>(x))});
  CHECK(same(x, before + 1, 1e-6));
  CHECK(same(sums, sum<0>(before), 1e-5));
}

TEST_CASE("kernels: reductions of reductions") {
  const auto distances = [](const auto& x, const auto& y) {
    return sum<-1>(square(unsqueeze<1>(x) - y));
  };
  const one_kernel nearest{
      [&](const auto& x, const auto& y) { return std::tuple{argmin<1>(distances(x, y))}; }};
  const one_kernel density{
      [&](const auto& x, const auto& y) { return std::tuple{sum(sum<1>(exp(-distances(x, y))))}; }};
  const one_kernel forces{[](const auto& x, const auto& y) {
    const auto d = unsqueeze<1>(x) - y;
    return std::tuple{sum<1>(d * rsqrt(sum<-1>(d * d, keepdims) + 0.5))};
  }};
  const auto x = sample(1, 23, 3);
  const auto y = sample(2, 41, 3);
  const auto few = sample(3, 5, 3);
  const auto many = sample(4, rows_past_cache(1), 3);
  nearest.is_right(0, x, y).stays_in_cache(few, many);
  density.is_right(1e-5, x, y).stays_in_cache(many, few);
  forces.is_right(1e-5, x, y).stays_in_cache(few, many);
}

TEST_CASE("kernels: reductions of products") {
  const one_kernel nearest{[](const auto& x, const auto& c, const auto& c2) {
    return std::tuple{argmin<-1>(c2 - 2 * matmul(x, transpose(c)))};
  }};
  const one_kernel loss{[](const auto& h, const auto& w) {
    return std::tuple{logsumexp<-1>(matmul(h, transpose(w)))};
  }};
  const auto h = sample(1, 70, 9);
  const auto w = sample(2, 200, 9);
  const auto tall = sample(3, 300, 9);
  const auto wide = sample(4, rows_past_cache(150), 9);
  nearest.is_right(0, h, w, sample(5, 200)).stays_in_cache(tall, wide, sample(6, wide.extent(0)));
  loss.is_right(1e-5, h, w).stays_in_cache(tall, wide);

  const auto with_laid_out = [&](auto lay_out) {
    const auto run = [](const auto& x, const auto& weights) {
      return [&](const eval_options& options) {
        return arrays{values_of(eval(logsumexp<-1>(linear(x, weights)), options))};
      };
    };
    const auto small = lay_out(w);
    const auto large = lay_out(wide);
    check_values(run(h, small), {logsumexp<-1>(values_of(linear(h, small)))}, 1e-5);
    check_memory(run(tall, large), 1);
  };
  with_laid_out([](const auto& weights) { return pack(weights); });
  with_laid_out([](const auto& weights) { return quantize(weights); });
}

TEST_CASE("kernels: two products of one shape") {
  const one_kernel gated{[](const auto& x, const auto& g, const auto& u) {
    return std::tuple{silu(matmul(x, transpose(g))) * matmul(x, transpose(u))};
  }};
  const index_t wide = rows_past_cache(300);
  gated.is_right(1e-5, sample(1, 33, 9), sample(2, 50, 9), sample(3, 50, 9))
      .stays_in_cache(sample(4, 300, 9), sample(5, wide, 9), sample(6, wide, 9));
}

TEST_CASE("kernels: a product's computed operand is not stored if it is read once") {
  const one_kernel on_the_left{
      [](const auto& a, const auto& x) { return std::tuple{matmul(1.5 * a, x)}; }};
  const one_kernel on_the_right{
      [](const auto& a, const auto& x) { return std::tuple{matmul(x, 1.5 * a)}; }};
  const one_kernel normed{[](const auto& x, const auto& w) {
    return std::tuple{matmul(x * rsqrt(mean<-1>(x * x, keepdims) + 1e-5), w)};
  }};
  const auto a = sample(1, 70, 50);
  const auto large = sample(2, rows_past_cache(500), 500);
  const auto one_row = sample(3, 1, rows_past_cache(1));
  on_the_left.is_right(1e-5, a, sample(4, 50)).stays_in_cache(large, sample(5, 500));
  on_the_left.stays_in_cache(one_row, sample(6, one_row.size()));
  on_the_right.is_right(1e-5, a, sample(7, 70)).stays_in_cache(large, sample(8, large.extent(0)));
  normed.is_right(1e-5, a, sample(9, 50, 10)).stays_in_cache(large, sample(10, 500, 10));

  // With many columns it is read many times, and so is stored.
  testing::counting_resource memory;
  eval(normed.is_right(1e-5, a, sample(11, 50, 65)).formula(a, sample(11, 50, 65)),
       {.memory = &memory});
  CHECK(memory.allocations == 2);
}

TEST_CASE("kernels: rows that no slab can hold are stored, and explain says so") {
  const auto h = sample(1, 300, 2);
  const auto w = sample(2, 2, rows_past_cache(50));
  const auto spread = [](const auto& x, const auto& y) {
    return let(matmul(x, y), [](const auto& z) { return max<1>(z - min<1>(z, keepdims)); });
  };
  CHECK_THAT(explain(spread(h, w)), ContainsSubstring("no slab of this kernel fits"));
  CHECK(agrees(1e-5, spread, h, w));
}

TEST_CASE("kernels: a value that a later kernel repeats is ready before that runs") {
  const one_kernel both{[](const auto& x, const auto& w) {
    return std::tuple{sum<0>(x), sum<1>(x, keepdims), matmul(x * sum<1>(x, keepdims), w)};
  }};
  both.is_right(1e-4, sample(1, 30, 9), sample(2, 2, 9, 70));
}

TEST_CASE("kernels: two views that coincide in one slab stay apart in the others") {
  const one_kernel from_first{[](const auto& x) {
    return std::tuple{exp(x) - exp(slice(x, 0)), sum<0>(square(x - slice(x, 0)))};
  }};
  from_first.is_right(1e-4, sample(1, 6, 9, 20));
}

TEST_CASE("kernels: totals are taken in the loop of a map") {
  const one_kernel step{[](const auto& x, const auto& p, const auto& rate) {
    return let(x - rate * p, [&](const auto& y) {
      return std::tuple{y, p * 2, sqrt(sum(y * y)) + rate, max(abs(p) / (abs(y) + 1))};
    });
  }};
  const auto rate = sample(1);
  const auto rides = ContainsSubstring("totals taken in the same loop");
  // Whole groups and tails, in one tile and in many.
  for (const index_t rows : {1, 16, 37, 2500}) {
    CAPTURE(rows);
    const auto x = sample(2, rows, 20);
    const auto p = sample(3, rows, 20);
    step.is_right(1e-5, x, p, rate);
    const testing::tiny_tuning shrunk;
    CHECK_THAT(explain(step.formula(x, p, rate)), rides);
  }
  const auto tall = sample(4, rows_past_cache(20), 20);
  step.stays_in_cache(tall, tall, rate);

  // These operands are not one run of memory.
  const auto x = sample(5, 48, 48);
  const auto row = sample(6, 1, 48);
  step.is_right(1e-5, x, row, rate).is_right(1e-5, x, transpose(x), rate);
  CHECK_THAT(explain(step.formula(x, row, rate)), !rides);
}

TEST_CASE("kernels: totals beside a map may repeat, read each other, or have other sizes") {
  const one_kernel beside{[](const auto& x, const auto& y) {
    return std::tuple{x * 2, sum(x * x), sum(y * y)};
  }};
  const one_kernel spread{[](const auto& x) {
    return std::tuple{x * 2, sum(square(x - mean(x)))};
  }};
  const one_kernel nested{[](const auto& x, const auto& y) {
    return std::tuple{x * 2, sum(x * x), sum(x * sum(y))};
  }};
  const auto x = sample(1, 640);
  beside.is_right(1e-5, x, x).is_right(1e-5, x, sample(2, 64)).is_right(1e-5, x, sample(3, 640));
  spread.is_right(1e-5, x);
  nested.is_right(1e-5, x, sample(4, 640));
}

TEST_CASE("kernels: totals read what their map's destination held before") {
  const testing::tiny_tuning shrunk;
  const auto both = sample(1, 704);
  const auto x = slice(both, range(0, 640));
  const auto total = sample(2);
  const auto check = [&](const auto& dest, const auto& summed, const auto& added) {
    const reference::array mapped = values_of(x) + 1;
    const reference::array expected = sum(square(values_of(summed))) + values_of(added);
    eval_into(std::tie(total, dest), std::tuple{sum(square(summed)) + added, x + 1});
    CHECK(same(total, expected, 1e-5));
    CHECK(same(dest, mapped, 1e-6));
    const reference::array again = sum(square(values_of(summed))) + values_of(added);
    eval_into(std::tie(dest, total), std::tuple{x + 1, sum(square(summed)) + added});
    CHECK(same(total, again, 1e-5));
  };
  const auto apart = sample(3);
  const auto later = slice(both, range(64, 704));
  check(x, x, apart);
  check(x, x, slice(both, 5));
  check(x, x, slice(both, 0));
  check(slice(sample(4, 643), range(3, 643)), later, apart);
  const auto other = sample(5, 704);
  check(slice(other, range(64, 704)), slice(other, range(0, 640)), apart);
}
