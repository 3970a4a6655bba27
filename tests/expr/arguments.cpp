// Numbers as C++ programs hold them: in an `enum`, a bit-field or a packed struct.
#include "support/testing.hpp"

// GCC copies a packed member for a reference to const. Clang binds to it, which its sanitizer
// reports.
#if defined(__clang__)
#if __has_feature(undefined_behavior_sanitizer)
#define CHECKS_REFERENCE_ALIGNMENT
#endif
#endif

using namespace weft;

namespace {

enum { enum_three = 3 };
enum negative_enum : std::int8_t { enum_back = -1 };
enum class scoped_enum { three = 3 };

struct with_bit_fields {
  unsigned two : 3 = 2;
  int minus_one : 4 = -1;
  bool yes : 1 = true;
};

struct [[gnu::packed]] packed_record {
  char tag = 0;
  float half = 0.5F;
};

}  // namespace

TEST_CASE("arguments: a plain enum is an integer") {
  STATIC_REQUIRE(scalar<negative_enum> && !scalar<scoped_enum>);
  auto a = zeros<float>(enum_three, enum_three);
  CHECK(a.shape() == shape<2>{3, 3});
  CHECK(a.extent(enum_back) == 3);
  CHECK(uniform<float>(enum_three, 2)(1) == uniform<float>(3, 2)(1));
  a = enum_back;
  CHECK(a(0, 0) == -1);
  const auto x = arange<int>(enum_back, enum_three);
  CHECK(x(enum_three) == 2);
  CHECK(slice(x, enum_back).item() == 2);
  CHECK(same(slice(x, range(1, enum_back)) * enum_back, {2}, {0, -1}));
  CHECK(same(x > enum_back, {4}, {0, 1, 1, 1}));
  CHECK(same(full<f16>(enum_three, 1), {1}, {3}));
}

TEST_CASE("arguments: a bit-field or a packed member is a scalar") {
  with_bit_fields s;
  tensor<float, 1> v{1, 4};
  CHECK(same(s.minus_one + v * s.two, {2}, {1, 7}));
#if !defined(CHECKS_REFERENCE_ALIGNMENT)
  packed_record record;
  CHECK(same(v * record.half, {2}, {0.5, 2}));
#endif
  CHECK(same(clip(v, s.minus_one, s.two), {2}, {1, 2}));
  CHECK(same(where(s.yes, v, 0), {2}, {1, 4}));
  CHECK(same(elementwise([](auto a, auto b) { return a * b; }, v, s.two), {2}, {2, 8}));
  v *= s.two;
  CHECK(same(v, {2}, {2, 8}));
  CHECK(zeros<float>(s.two).size() == 2);
}
