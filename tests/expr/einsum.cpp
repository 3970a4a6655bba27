// einsum, against the same sums spelt with the reference evaluator.
#include "support/testing.hpp"

using namespace weft;

TEST_CASE("einsum: one operand") {
  const auto x = counting(3, 3);
  CHECK(same(einsum<"ii->i">(x), {3}, {0, 4, 8}));
  CHECK(same(einsum<"ii">(x), {}, {12}));
  CHECK(same(einsum<"ji">(x), transpose(values_of(x))));
  CHECK(same(einsum<"... j -> ...">(x), {3}, {3, 12, 21}));
}

TEST_CASE("einsum: two operands") {
  const auto a = counting(2, 3, 4);
  const auto b = counting(2, 4, 5);
  const reference::array p = values_of(a);
  const reference::array q = values_of(b);
  CHECK(same(einsum<"bij,bjk->bik">(a, b), matmul(p, q)));
  CHECK(same(einsum<"bij,bjk->bik">(a, counting(1, 4, 5)), matmul(p, slice(q, 0))));
  CHECK(same(einsum<"ij,jk">(counting(2, 1), counting(3, 2)), {2, 2}, {0, 0, 6, 9}));
  CHECK(same(einsum<"bij,bjk->ki">(a, b), transpose(sum<0>(matmul(p, q)))));
  CHECK(same(einsum<"...j,...j->...">(a, counting(3, 4)), sum<2>(p * slice(p, 0))));
  CHECK(same(einsum<"i,j">(counting(2), counting<int>(3)), {2, 3}, {0, 0, 0, 0, 1, 2}));
  CHECK_THAT(SHAPE_ERROR(einsum<"bij,bjk->bik">(a, a)),
             StartsWith("weft::einsum") && ContainsSubstring("3 != 4"));
  STATIC_REQUIRE(plan_of<decltype(relu(einsum<"bij,bjk->bik">(a, b)))>.kernels == 1);
}

TEST_CASE("einsum: static sizes choose the order of the products") {
  const shaped<float, 40, 2> tall = counting(40, 2);
  const shaped<float, 2, 40> wide = counting(2, 40) - 40;
  const reference::array t = values_of(tall);
  const reference::array w = values_of(wide);
  // Taken from the left, the first product would be 40 by 40.
  const auto chain = einsum<"ij,jk,kl->il">(tall, wide, tall);
  CHECK(same(chain, matmul(matmul(t, w), t)));
  CHECK_THAT(explain(chain), ContainsSubstring("[2, 2]") && !ContainsSubstring("[40, 40]"));
}

TEST_CASE("einsum: run-time sizes choose the order too") {
  const auto formula = [](const auto& a, const auto& b, const auto& c) {
    return einsum<"ij,jk,kl->li">(a, b + 1, c) - 1;
  };
  // The cheap order makes a matrix of 7 x 2 or 2 x 7, and the other one of 9 x 8 or 8 x 9.
  for (const shape<4> n : {shape<4>{9, 7, 8, 2}, {2, 8, 7, 9}}) {
    const tensor<float, 2> a = counting(n[0], n[1]);
    const tensor<float, 2> b = counting(n[1], n[2]) - 30;
    const tensor<float, 2> c = counting(n[2], n[3]);
    CAPTURE(n);
    CHECK(same(formula(a, b, c),
               transpose(matmul(matmul(values_of(a), values_of(b) + 1), values_of(c))) - 1));
    CHECK_THAT(explain(formula(a, b, c)),
               ContainsSubstring("[2, 7] = ") || ContainsSubstring("[7, 2] = "));
  }
  const auto cubed = [](auto m) { return einsum<"ij,jk,kl->il">(m, m, m); };
  CHECK(same(let(counting(2, 2), cubed), {2, 2}, {6, 11, 22, 39}));
}
