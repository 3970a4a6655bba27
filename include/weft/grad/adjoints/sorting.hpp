// The gradients of sorting and selecting. They find the order again, so equal elements get theirs
// in the order of a stable sort.
#pragma once

#include <weft/arrays/put_along.hpp>
#include <weft/cpu/sort.hpp>
#include <weft/cpu/take.hpp>
#include <weft/expr/ordering.hpp>

namespace weft::detail::adjoints {

struct sorting {
  static constexpr unsigned differentiates = 0b1;
  static constexpr unsigned reads = 0b1;
  static constexpr bool reads_result = false;

  template <class Op, class Call>
  static void add(const Op& op, const Call& call) {
    const auto order =
        weft::eval(weft::argsort<Op::axis>(call.template operand<0>(), {op.descends}));
    weft::add_along<Op::axis>(call.template gradient<0>(), order, call.seed());
  }
};

struct selection {
  static constexpr unsigned differentiates = 0b01;
  static constexpr unsigned reads = 0b11;
  static constexpr bool reads_result = false;

  template <class Op, class Call>
  static void add(const Op& /*op*/, const Call& call) {
    const auto x = call.template operand<0>();
    if (x.size() == 0) return;
    const auto order = weft::eval(weft::argsort<Op::axis>(x));
    const auto picked = weft::eval(weft::take<Op::axis>(order, call.template operand<1>()));
    weft::add_along<Op::axis>(call.template gradient<0>(), picked, call.seed());
  }
};

}  // namespace weft::detail::adjoints
