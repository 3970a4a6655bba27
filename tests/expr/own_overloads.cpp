// What weft declares in order to explain a mistake leaves a user's own functions as they were.
#include <vector>

#include "support/testing.hpp"

using namespace weft;

namespace own {

using matrix = tensor<float, 2>;

int softmax(const matrix& /*x*/, long axis) { return static_cast<int>(axis); }
int operator+(const matrix& /*x*/, const std::vector<int>& v) { return v[0]; }
void operator+=(double& total, const tensor<float, 0>& x) { total += x.item(); }

int kind_of(tensor_view<const float, 2> /*x*/) { return 1; }  // NOLINT(performance-*)
int kind_of(const matrix& /*x*/) { return 2; }
int number_kind_of(float /*x*/) { return 1; }
int number_kind_of(const tensor<float, 0>& /*x*/) { return 2; }

template <class X>
concept takes_axis = requires(const X& x) {
  sum(x, 1);
};

TEST_CASE("own overloads: they win, though a formula must be converted for them") {
  const matrix x = counting(2, 2);
  CHECK(softmax(x + x, 7) == 7);
  CHECK((x * x) + std::vector{5} == 5);
  double total = 1;
  total += sum(x);
  CHECK(total == 7);
  CHECK(kind_of(x + x) == 2);
  CHECK(number_kind_of(sum(x)) == 2);
  const bool keeps = x.size() > 9;
  CHECK(same(elementwise([keeps](auto v) { return keeps ? v : 1.0F; }, x), {2, 2}, {1, 1, 1, 1}));
}

TEST_CASE("own overloads: a mistake is not valid to a concept") {
  STATIC_REQUIRE(!takes_axis<matrix>);
  STATIC_REQUIRE(!std::is_constructible_v<matrix, int, int>);
  STATIC_REQUIRE(!std::is_constructible_v<bool, matrix>);
  STATIC_REQUIRE(!std::is_convertible_v<decltype(sum(matrix())), float>);
  STATIC_REQUIRE(!std::is_assignable_v<const matrix&, matrix>);
}

}  // namespace own
