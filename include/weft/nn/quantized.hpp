// Weights rounded to 8 bits.
#pragma once

#include <cstdint>
#include <cstring>

#include <weft/eval/eval.hpp>
#include <weft/nn/cpu/quantized_product.hpp>
#include <weft/nn/weights.hpp>

namespace weft {

/// A copy, made by `quantize`, of the `[out, in]` weights of `linear` and `embedding`. Each weight
/// is an integer from -127 to 127, times a scale that 32 neighbours in a row share.
class quantized : public detail::laid_out_weights<float, 2, std::int8_t> {
 public:
  using laid_out_weights::laid_out_weights;
};

namespace detail {
inline namespace WEFT_ISA {

template <class T>
WEFT_ENGINE tensor<std::int8_t, 1> quantize_rows(const T* weights, const shape_t<2>& shape,
                                                 const shape_t<2>& strides) {
  bound_operand stored;
  stored.memory = weights;
  stored.strides = {{strides[0], strides[1]}};
  stored.bytes = size_of<T>;
  const auto w = block_reader<float>::of<T>(stored);
  constexpr index_t panel = packed_panel_cols;
  const index_t groups = quantized_groups(shape[1]);
  tensor<std::int8_t, 1> memory({"quantize"},
                                {quantized_blocks(shape[0], shape[1]) * size_of<quantized_block>});
  const auto round_panel = [&](index_t index) {
    auto* blocks = reinterpret_cast<quantized_block*>(memory.data()) + index * groups;
    std::memset(static_cast<void*>(blocks), 0, static_cast<std::size_t>(groups) * sizeof *blocks);
    for (index_t row = 0; row < lesser(panel, shape[0] - index * panel); ++row) {
      for_each_group(w, (index * panel + row) * w.stride(0), w.stride(1), shape[1],
                     [&](const float* values, index_t group) {
                       std::int8_t steps[quantized_group];
                       blocks[group].scales[row] = round_weights(values, steps);
                       for (index_t i = 0; i < quantized_group; i += 2) {
                         std::memcpy(blocks[group].pairs[i / 2][row], steps + i, 2);
                       }
                     });
    }
  };
  run_tasks(nullptr, workers_for(nullptr, static_cast<double>(memory.size())),
            groups > 0 ? ceil_div(shape[0], panel) : 0,
            [&](index_t first, index_t last, int /*slot*/) {
              for (index_t index = first; index < last; ++index) round_panel(index);
            });
  return memory;
}
WEFT_PREBUILT(quantize_rows<float>);
WEFT_PREBUILT(quantize_rows<f16>);
WEFT_PREBUILT(quantize_rows<bf16>);

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// Each weight moves by at most 1/252 of the largest in its group. A group that holds a NaN or an
/// infinity becomes NaN.
template <expression W>
quantized quantize(const W& weights) {
  using T = detail::element_t<W>;
  constexpr bool fits = W::rank == 2 && detail::floating_element<T>;
  static_assert(fits, "weft::quantize: the weights are a floating matrix, [out, in]");
  static_assert(!detail::on_device<W>,
                "weft::quantize is for the CPU, and not for a device tensor");
  if constexpr (!fits) {
    return {};
  } else if constexpr (!tensor_like<W>) {
    return quantize(eval(weights));
  } else {
    return {weights.shape(),
            detail::quantize_rows<T>(weights.data(), weights.shape(), weights.strides())};
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
