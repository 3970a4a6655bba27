// Chooses the kernel of `conv2d`.
#pragma once

#include <weft/nn/conv2d.hpp>
#include <weft/nn/cpu/convolution.hpp>
#include <weft/nn/cpu/stencil.hpp>
#include <weft/nn/cpu/winograd.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class T, class W>
WEFT_ENGINE producer& make_convolution(workspace& space, const bound_stage& s,
                                       const producer_request& request,
                                       const block_reader<T>& image) {
  const auto& [at, groups, square_side] = s.op<conv2d_op>();
  if (square_side > 0)
    return space.make<winograd<T>>(s, request, at, groups, static_cast<int>(square_side), image);
  const index_t group_channels = s.operands[0].shape[1] / groups;
  const auto filters = filter_bank::of<W>(s, at.y.kernel * at.x.kernel * group_channels);
  const index_t group_outputs = s.shape[1] / groups;
  const index_t taps = at.y.kernel * at.x.kernel;
  const bool is_column = at.x.output == 1;
  // Each output channel copies the planes that it reads, which must be cheap beside its taps.
  const bool is_thin = 4 * group_outputs <= simd::width<T> && group_channels > 0 &&
                       taps * group_channels <= built_tuning.most_additions &&
                       (is_column ? at.y : at.x).output >= simd::width<T> &&
                       (image.stride(is_column ? 2 : 3) == 1 || taps >= 4 * group_outputs);
  if (is_thin || (group_channels == 1 && 2 * group_outputs <= simd::width<T>)) {
    const stencil_code<T> code{&stencil_kernel<T, filter_rule<T, W, false>>::run,
                               &stencil_kernel<T, filter_rule<T, W, true>>::run,
                               0,
                               divisor::none,
                               &space.make<filter_bank>(filters),
                               size_of<W>,
                               group_channels};
    return space.make<stencil<T>>(s, request, at, image, code);
  }
  return space.make<convolution<T>>(s, request, at, groups, image, filters,
                                    gemm::kernels_for<T, W>(dispatch_isa()));
}
WEFT_PREBUILT(make_convolution<float, float>);
WEFT_PREBUILT(make_convolution<float, f16>);
WEFT_PREBUILT(make_convolution<float, bf16>);

}  // namespace WEFT_ISA

template <class T, class X, class W>
struct cpu_implementation<this_isa, conv2d_op, T, X, W> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    return make_convolution<T, W>(space, s, request,
                                  block_reader<T>::template of<X>(s.operands[0]));
  }
};

}  // namespace weft::detail
