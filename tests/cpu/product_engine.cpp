#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "cpu/product_engine_check.hpp"
#include "support/tiny_tuning.hpp"

using namespace engine_check;

static_assert(std::is_trivially_destructible_v<product_job<float>>);

namespace {

std::string path_of(const setup& s, index_t threads = 1) {
  thread_pool pool({.threads = threads});
  product_case<float> product{s};
  product.run(dispatch_isa(), pool, output::c_only);
  return product.description;
}

/// What the instruction `vdpbf16ps` does, in plain C++, for CPUs that lack it.
struct emulated_pairs {
  static constexpr isa_level level = build_isa;
  static constexpr int registers = 16;
  using shuffling_target =
      decltype([]<class First, class... Rest>(dispatch::target_list<First, Rest...>) {
        return typename First::shuffling_target{};
      }(dispatch::compiled_targets{}));

  template <class>
  struct lanes {
    static constexpr index_t width = 8;
    using vec = std::array<float, width>;

    static void zero(vec& v) { v = {}; }
    static void splat(vec& v, const float* p) { v.fill(*p); }
    static void load(vec& v, const float* p) { load_first(v, p, width); }
    static void store(float* p, const vec& v) { store_first(p, v, width); }
    static void load_first(vec& v, const float* p, index_t n) {
      v = {};
      std::copy_n(p, n, v.data());
    }
    static void store_first(float* p, const vec& v, index_t n) { std::copy_n(v.data(), n, p); }
    static void add(vec& sum, const vec& v) {
      for (std::size_t i = 0; i < v.size(); ++i) sum[i] += v[i];
    }
    static void multiply_add(vec& sum, const vec& a, const vec& b) {
      for (std::size_t i = 0; i < a.size(); ++i) {
        const auto x = std::bit_cast<std::array<bf16, 2>>(a[i]);
        const auto y = std::bit_cast<std::array<bf16, 2>>(b[i]);
        sum[i] += static_cast<float>(x[1]) * static_cast<float>(y[1]);
        sum[i] += static_cast<float>(x[0]) * static_cast<float>(y[0]);
      }
    }
  };

  template <class Kernel>
  static void enter(const typename Kernel::arguments& args) {
    Kernel::template run<emulated_pairs>(args);
  }
  static bool is_chosen() { return true; }
};

/// Checks products of `bf16` on `paired`, or on what the CPU chooses if that is null.
void check_pairs(decltype(gemm::kernel_table<float>::paired) paired) {
  const auto chosen = paired != nullptr ? paired : gemm::kernels_for<float, bf16>(cpu_isa()).paired;
  const bool has_pairs = chosen != nullptr && chosen() != nullptr;
  const auto takes_pairs = [&](const setup& s, bool is_symmetric = false) {
    product_case<float, bf16, bf16> product{s};
    product.paired = paired;
    if (is_symmetric) product.b.view_transpose_of(product.a);
    product.check();
    return product.description.find("bf16 dot products") != std::string::npos;
  };
  for (const bool is_tiny : {false, true}) {
    const testing::tiny_tuning shrunk(is_tiny);
    for (const index_t k : {1, 2, 67, 70}) {
      for (const layout a : {layout::plain, layout::transposed, layout::reversed}) {
        for (const layout b :
             {layout::plain, layout::transposed, layout::broadcast, layout::packed})
          CHECK(takes_pairs({49 + k % 4, a == layout::plain ? 69 : 11, k, a, b}) == has_pairs);
      }
    }
    CHECK(takes_pairs({50, 9, 7, layout::plain, layout::plain, 2, 3}) == has_pairs);
    CHECK(takes_pairs({50, 9, 9, layout::plain, layout::transposed, 3, 1, true}) == has_pairs);
    CHECK(takes_pairs({130, 130, 35}, true) == has_pairs);
  }
  CHECK(takes_pairs({49, 9, 4501}) == has_pairs);
  CHECK(takes_pairs({49, 9, 0}) == has_pairs);
  CHECK(!takes_pairs({48, 20, 20}));
}

}  // namespace

TEMPLATE_TEST_CASE("engine: every edge of a tile", "", float, double) {
  for (index_t m = 1; m <= 14; ++m) {
    for (const index_t n :
         {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 49, 63, 64, 65, 81}) {
      check<TestType>({m, n, 1 + (m + n) % 5});
    }
  }
}

TEMPLATE_TEST_CASE("engine: every transposition around the vector widths", "", float, double) {
  for (const index_t m : {1, 2, 5, 8, 12, 13, 48, 49}) {
    for (const index_t n : {1, 3, 8, 9, 70}) {
      for (const index_t k : {1, 7, 32, 33, 79}) check_transpositions<TestType>(m, n, k);
    }
  }
}

TEMPLATE_TEST_CASE("engine: sizes around the cache blocks", "", float, double) {
  const index_t depth = lesser(caches().l1 / 16, caches().l2 / 256) / size_of<TestType>;
  for (const index_t k : {depth, depth + 1, 2 * depth + 3})
    check_transpositions<TestType>(50, 67, k);
  const index_t cols = caches().l2 / 2 / depth / size_of<TestType>;
  check<TestType>({50, cols + 1, depth});
  check<TestType>({50, cols, depth, layout::transposed, layout::transposed});
  check_transpositions<TestType>(49, caches().l1 / 8 / size_of<TestType> + 1, 9);
}

TEST_CASE("engine: a result too tall for scratch is finished in several blocks") {
  const index_t depth = lesser(caches().l1 / 16, caches().l2 / 256) / size_of<double>;
  check<double>({caches().l2 / (17 * size_of<double>)+7, 17, depth + 1});
}

TEMPLATE_TEST_CASE("engine: few rows, few columns and long K", "", float, double) {
  for (const index_t few : {1, 2, 4, 7, 8}) {
    check_transpositions<TestType>(few, 1100, 53);
    check_transpositions<TestType>(1100, few, 70);
  }
  check_transpositions<TestType>(1, 4200, 35);
  check_transpositions<TestType>(2, 530, 4100);
  for (const index_t k : {4095, 4096, 9001}) {
    check_transpositions<TestType>(1, 1, k);
    check_transpositions<TestType>(19, 2, k);
  }
  check_transpositions<TestType>(1, 1, 300001);
  check_transpositions<TestType>(27, 18, 4200);
}

TEST_CASE("engine: each path is taken where it should be") {
  CHECK_THAT(path_of({30, 30, 30}), StartsWith("blocked") && !ContainsSubstring("packs"));
  CHECK_THAT(path_of({60, 600, 600, layout::transposed}), EndsWith("packs B"));
  CHECK_THAT(path_of({4, 1100, 300}), StartsWith("streamed"));
  CHECK_THAT(path_of({4, 1100, 300, layout::plain, layout::transposed}), StartsWith("dot"));
  CHECK_THAT(path_of({1100, 1, 300}), StartsWith("dot") && ContainsSubstring("transposed"));
  CHECK_THAT(path_of({2, 2, 9000}), ContainsSubstring("K split in 4"));

  const setup tall{400, 70, 90, layout::plain, layout::transposed};
  CHECK_THAT(path_of(tall, 8), ContainsSubstring("once for all threads"));
  check<float>(tall);
}

TEST_CASE("engine: negative, zero and non-unit strides") {
  for (const layout a : {layout::plain, layout::reversed, layout::broadcast}) {
    for (const layout b : {layout::transposed, layout::reversed, layout::broadcast}) {
      check<float>({1, 70, 65, a, b});
      check<float>({70, 2, 65, a, b});
      check<float>({53, 70, 200, a, b});
    }
  }
}

TEST_CASE("engine: batches, with their own B or one for all") {
  for (const bool shared : {false, true}) {
    for (const layout kind : {layout::plain, layout::transposed}) {
      check<float>({1, 40, 50, kind, kind, 3, 5, shared});
      check<float>({5, 1, 50, kind, layout::plain, 1, 7, shared});
      check<float>({4, 4, 4, layout::plain, kind, 60, 1, shared});
      check<float>({29, 33, 600, kind, layout::plain, 2, 2, shared});
      check<float>({2, 3, 4100, layout::plain, kind, 2, 2, shared});
    }
  }
}

TEST_CASE("engine: any size may be 0") {
  for (const index_t side : {1, 3, 150}) {
    check_transpositions<float>(side, side, 0);
    check_transpositions<float>(0, side, side);
    check_transpositions<float>(side, 0, side);
    check<float>({side, side, 0, layout::plain, layout::packed, 2, 2, true});
  }
  check<float>({3, 3, 3, layout::plain, layout::plain, 0, 2});
}

TEST_CASE("engine: NaN and infinity reach their own row and column, and no other") {
  for (const layout b : {layout::plain, layout::transposed, layout::packed}) {
    for (const index_t m : {3, 29}) {
      product_case<float> product{{m, 67, 37, layout::plain, b}};
      product.a.at(0, m - 1, 36) = INFINITY;
      product.b.at(0, 0, 66) = NAN;
      product.b.at(0, 36, 1) = 0;
      thread_pool pool({.threads = 1});
      const auto wanted = product.reference();
      for (const isa_level level : runnable_levels()) {
        const auto got = product.run(level, pool, output::c_only);
        CHECK(std::equal(got.begin(), got.end(), wanted.begin(), product.agrees));
      }
    }
  }
}

TEST_CASE("engine: scratch is cache-sized however large the product") {
  thread_pool pool({.threads = 8});
  const auto epilogue = [](const product_block&, int) {};
  for (const index_t m : {1, 9, 100, 1 << 20}) {
    for (const index_t n : {1, 9, 100, 1 << 20}) {
      for (const index_t k : {1, 600, 1 << 20}) {
        const auto a = product_operand<float>::of<float>(nullptr, 1, m, nullptr);
        const auto b = product_operand<float>::of<float>(nullptr, 1, k, nullptr);
        const product_job<float> job({0, nullptr, m, n, k, a, b, nullptr, 0, nullptr, epilogue},
                                     &pool, 1);
        CAPTURE(m, n, k);
        CHECK(job.scratch_bytes() <= 3 * caches().l2 * job.workers());
        if (m * n * k > 100000000) CHECK(job.workers() == 8);
      }
    }
  }
}

TEST_CASE("engine: packed weights of every type") {
  for (const index_t m : {1, 8, 49, 200}) {
    for (const index_t n : {1, 64, 139}) {
      const setup s{m, n, m == 200 ? 40 : 530, layout::plain, layout::packed};
      check<float>(s);
      check<double>(s);
      check<float, float, bf16>(s);
      check<float, float, f16>(s);
      check<double, double, float>(s);
    }
  }
}

TEST_CASE("engine: operands are converted as they are read, and integers wrap") {
  for (const setup& s :
       {setup{1, 300, 85}, setup{7, 37, 45}, setup{90, 1, 67}, setup{50, 70, 600}}) {
    check_transpositions<float, float, bf16>(s.m, s.n, s.k);
    check_transpositions<float, f16, f16>(s.m, s.n, s.k);
    check_transpositions<float, std::uint8_t, bool>(s.m, s.n, s.k);
    check_transpositions<double, double, float>(s.m, s.n, s.k);
    check_transpositions<std::int32_t>(s.m, s.n, s.k);
    check_transpositions<std::int32_t, std::int8_t, std::uint16_t>(s.m, s.n, s.k);
    check_transpositions<std::int64_t, std::uint32_t, std::int64_t>(s.m, s.n, s.k);
  }
  check<std::int32_t>({2, 3, 5000});
}

TEST_CASE("engine: pairs of bf16, on an emulated instruction") {
  check_pairs(&gemm::paired_if_chosen<emulated_pairs>);
}

TEST_CASE("engine: bf16 by bf16, on what this CPU has") { check_pairs(nullptr); }

TEST_CASE("WEFT_MAX_ISA lowers the instruction set and never raises it") {
  CHECK(capped(isa_level::avx512, nullptr) == isa_level::avx512);
  CHECK(capped(isa_level::avx512, "avx2") == isa_level::avx2);
  CHECK(capped(isa_level::sse2, "avx512") == isa_level::sse2);
  CHECK(capped(isa_level::neon, "sse2") == isa_level::neon);
  CHECK_THROWS_WITH(capped(isa_level::avx2, "avx3"),
                    "weft::WEFT_MAX_ISA: expected sse2, avx2 or avx512, not \"avx3\"");
}
