// Elementwise work in weft.
#include <algorithm>
#include <memory>

#include <weft/core.hpp>

#include "entries.hpp"

namespace bench {
namespace {

using weft::view;

entry arithmetic(const job& j) {
  const index n = j.count();
  return repeat("weft", [a = view(j.in(0), n), b = view(j.in(1), n), c = view(j.in(2), n),
                         d = view(j.in(3), n), e = view(j.in(4), n),
                         y = view(j.out(), n)] { y = a * b + c * d - e; });
}

entry arithmetic_owning(const job& j) {
  const auto t = std::make_shared<std::array<weft::tensor<float, 1>, 6>>();
  for (std::size_t i = 0; i < 5; ++i) (*t)[i] = view(j.in(i), j.count());
  return repeat(
      "weft",
      [t] {
        auto& [a, b, c, d, e, y] = *t;
        y = a * b + c * d - e;
      },
      [t, j] { std::copy_n(t->back().data(), j.count(), j.out()); });
}

template <class F>
entry gated(const job& j, F f) {
  const index n = j.count();
  return repeat("weft", [f, a = view(j.in(0), n), b = view(j.in(1), n), y = view(j.out(), n)] {
    y = f(a) * b;
  });
}

template <class B>
entry add(const job& j, B b) {
  return repeat(
      "weft", [a = view(j.in(0), j.shape<2>()), b, y = view(j.out(), j.shape<2>())] { y = a + b; });
}

entry channels_last(const job& j) {
  const auto [n, c, h, w] = j.shape<4>();
  return repeat("weft", [a = view(j.in(0), n, c, h, w), y = view(j.out(), n, h, w, c)] {
    y = weft::permute<0, 2, 3, 1>(a);
  });
}

}  // namespace

int weft_threads() { return weft::num_threads(); }
void set_weft_threads(int threads) { weft::set_num_threads(threads); }

entry weft_entry(const job& j) {
  weft::set_num_threads(j.threads);
  switch (j.kind) {
    case op::reduce:
    case op::softmax:
    case op::rms_norm:
    case op::layer_norm: return weft_reduction(j);
    case op::product:
    case op::product_epilogue: return weft_product(j);
    case op::linear: return j.stored == weights::full ? weft_product(j) : weft_network(j);
    case op::convolution:
    case op::attention: return weft_network(j);
    case op::adamw:
    case op::layer_norm_backward: return weft_training(j);
    case op::fixed_product: return weft_fixed(j);
    default: return weft_chain(j);
  }
}

entry weft_chain(const job& j) {
  switch (j.kind) {
    case op::arithmetic_owning: return arithmetic_owning(j);
    case op::exp: return gated(j, [](const auto& x) { return exp(x); });
    case op::tanh: return gated(j, [](const auto& x) { return tanh(x); });
    case op::erf: return gated(j, [](const auto& x) { return erf(x); });
    case op::silu: return gated(j, [](const auto& x) { return silu(x); });
    case op::add_row: return add(j, view(j.in(1), j.sizes[1]));
    case op::add_column: return add(j, view(j.in(1), j.sizes[0], 1));
    case op::add_transposed: return add(j, transpose(view(j.in(1), j.shape<2>())));
    case op::channels_last: return channels_last(j);
    default: return arithmetic(j);
  }
}

}  // namespace bench
