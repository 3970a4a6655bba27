// Chooses the kernel of a pooling.
#pragma once

#include <weft/nn/cpu/stencil.hpp>
#include <weft/nn/pooling.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class Rule, class T>
WEFT_ENGINE producer& make_pooling(workspace& space, const bound_stage& s,
                                   const producer_request& request, const block_reader<T>& image,
                                   const windows& at, divisor divides) {
  const auto kernel = &stencil_kernel<T, Rule>::run;
  return space.make<stencil<T>>(s, request, at, image,
                                stencil_code<T>{kernel, kernel, Rule::identity, divides});
}
WEFT_PREBUILT(make_pooling<largest_rule<float>, float>);
WEFT_PREBUILT(make_pooling<total_rule<float>, float>);

}  // namespace WEFT_ISA

template <class T, class X>
struct cpu_implementation<this_isa, max_pool2d_op, T, X> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    return make_pooling<largest_rule<T>>(space, s, request,
                                         block_reader<T>::template of<X>(s.operands[0]),
                                         s.op<max_pool2d_op>().at, divisor::none);
  }
};

template <class T, class X>
struct cpu_implementation<this_isa, avg_pool2d_op, T, X> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    const auto& [at, counts_padding] = s.op<avg_pool2d_op>();
    return make_pooling<total_rule<T>>(
        space, s, request, block_reader<T>::template of<X>(s.operands[0]), at,
        counts_padding != 0 ? divisor::taps_with_padding : divisor::taps_in_image);
  }
};

}  // namespace weft::detail
