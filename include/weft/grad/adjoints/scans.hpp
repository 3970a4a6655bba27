// The gradients of running sums and products, which are scans in the other direction.
#pragma once

#include <weft/cpu/scan.hpp>
#include <weft/expr/ordering.hpp>
#include <weft/grad/adjoints/operands.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail::adjoints {

struct running_sum {
  static constexpr unsigned differentiates = 0b1;
  static constexpr unsigned reads = 0;
  static constexpr bool reads_result = false;

  template <class Op, class Call>
  static void add(const Op& /*op*/, const Call& call) {
    const auto sums = weft::eval(weft::cumsum<Op::axis>(weft::flip<Op::axis>(call.seed())));
    add_to(call.template gradient<0>(), weft::flip<Op::axis>(sums));
  }
};

inline namespace WEFT_ISA {

/// All four are `[outer, length, inner]`. The gradient at `k` is `products[k - 1] * later[k]`,
/// where `later[k] = seed[k] + x[k + 1] * later[k + 1]`. Nothing is divided, so zeros do no harm.
template <class T>
void add_product_gradients(const shape_t<3>& shape, const T* x, const T* products, const T* seed,
                           T* gradient) {
  constexpr index_t lines_at_once = 64;
  const index_t length = shape[1];
  const index_t inner = shape[2];
  const index_t groups = ceil_div(inner, lines_at_once);
  const auto add_group = [=](index_t group) {
    const index_t first = group % groups * lines_at_once;
    const index_t count = lesser(lines_at_once, inner - first);
    double carried[lines_at_once];
    for (index_t i = 0; i < count; ++i) carried[i] = 0;
    for (index_t k = length - 1; k >= 0; --k) {
      const index_t start = (group / groups * length + k) * inner + first;
      for (index_t i = 0, at = start; i < count; ++i, ++at) {
        const double later = seed[at] + carried[i];
        const double before = k == 0 ? 1 : products[at - inner];
        // After a zero, `later` may overflow where no product does.
        if (before != 0) gradient[at] += static_cast<T>(before * later);
        carried[i] = x[at] == 0 ? 0 : x[at] * later;
      }
    }
  };
  run_tasks({}, workers_for({}, 8 * static_cast<double>(count_of(shape.data(), 3))),
            shape[0] * groups, [&](index_t first, index_t last, int /*slot*/) {
              for (index_t group = first; group < last; ++group) add_group(group);
            });
}

}  // namespace WEFT_ISA

struct running_product {
  static constexpr unsigned differentiates = 0b1;
  static constexpr unsigned reads = 0b1;
  static constexpr bool reads_result = true;

  template <class Op, class Call>
  static void add(const Op& /*op*/, const Call& call) {
    using T = seed_t<Call>;
    const auto seed = call.seed();
    if (seed.size() == 0) return;
    const index_t outer = count_of(seed.shape().data(), Op::axis);
    const index_t length = seed.extent(Op::axis);
    add_product_gradients<T>(
        {outer, length, seed.size() / outer / length}, row_of<T>(call.template operand<0>()).data(),
        row_of<T>(call.result()).data(), seed.data(), call.template gradient<0>().data());
  }
};

}  // namespace weft::detail::adjoints
