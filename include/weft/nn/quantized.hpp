// Weights of a few bits each.
#pragma once

#include <cstdint>
#include <cstring>

#include <weft/eager/with_gradients.hpp>
#include <weft/eval/eval.hpp>
#include <weft/nn/cpu/quantized_product.hpp>
#include <weft/nn/weights.hpp>

namespace weft {

/// The `[out, in]` weights of `linear` and `embedding`, from `quantize` or from a GGUF file. Each
/// is a small integer times a scale that its neighbours in a row share.
class quantized : public detail::laid_out_weights<float, 2, std::uint8_t> {
 public:
  quantized() = default;
  quantized(const detail::shape_t<2>& shape, const tensor<std::uint8_t, 1>& panels,
            detail::quantized_format format)
      : laid_out_weights(shape, panels), format_(format) {}

  /// Of each weight, without the scales.
  int bits() const { return format_.bits; }

  friend detail::quantized_format format_of(const quantized& w) { return w.format_; }

 private:
  detail::quantized_format format_;
};

struct quantize_options {
  /// 8 or 4.
  int bits = 8;
};

namespace detail {
inline namespace WEFT_ISA {

/// Makes weights on the default threads. `write_panel(first, rows, panel)` lays out so many rows.
template <class WritePanel>
quantized make_quantized(std::string_view operation, const shape_t<2>& shape,
                         quantized_format format, WritePanel write_panel) {
  const index_t panel_bytes = shape[0] > 0 ? format.panel_bytes(shape[1]) : 0;
  const index_t panels = panel_bytes > 0 ? ceil_div(shape[0], packed_panel_cols) : 0;
  tensor<std::uint8_t, 1> memory({operation}, {panels * panel_bytes});
  run_tasks(
      nullptr, workers_for(nullptr, 4 * static_cast<double>(memory.size())), panels,
      [&](index_t first, index_t last, int /*slot*/) {
        for (index_t index = first; index < last; ++index) {
          auto* const panel = reinterpret_cast<std::byte*>(memory.data() + index * panel_bytes);
          const index_t rows = lesser(packed_panel_cols, shape[0] - index * packed_panel_cols);
          if (rows < packed_panel_cols)
            std::memset(panel, 0, static_cast<std::size_t>(panel_bytes));
          write_panel(index * packed_panel_cols, rows, panel);
        }
      });
  return {shape, memory, format};
}

template <class T>
WEFT_ENGINE quantized quantize_rows(const T* weights, const shape_t<2>& shape,
                                    const shape_t<2>& strides, int bits) {
  if (bits != 4 && bits != 8)
    fail<shape_error>("quantize", {"the bits must be 4 or 8, not ", bits});
  const quantized_format format{static_cast<std::uint8_t>(bits)};
  bound_operand stored;
  stored.memory = weights;
  stored.strides = {{strides[0], strides[1]}};
  stored.bytes = size_of<T>;
  const auto w = block_reader<float>::of<T>(stored);
  return make_quantized(
      "quantize", shape, format, [&](index_t first, index_t rows, std::byte* panel) {
        for (index_t row = 0; row < rows; ++row) {
          for_each_group(w, (first + row) * w.stride(0), w.stride(1), shape[1],
                         [&](const float* values, index_t group) {
                           coded_run run;
                           round_weights(values, format, run);
                           run.store(format, panel + group * format.block_bytes(), row);
                         });
        }
      });
}
WEFT_PREBUILT(quantize_rows<float>);
WEFT_PREBUILT(quantize_rows<f16>);
WEFT_PREBUILT(quantize_rows<bf16>);

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// Each weight moves by at most 1/252 of the largest in its group, or 1/14 with 4 bits. A group
/// that holds a NaN or an infinity becomes NaN.
template <expression W>
quantized quantize(const W& weights, const quantize_options& options = {}) {
  using T = detail::element_t<W>;
  constexpr bool fits = W::rank == 2 && detail::floating_element<T>;
  static_assert(fits, "weft::quantize: the weights are a floating matrix, [out, in]");
  static_assert(!detail::on_device<W>,
                "weft::quantize is for the CPU, and not for a device tensor");
  if constexpr (!fits || !detail::check_no_gradient<W>()) {
    return {};
  } else if constexpr (!tensor_like<W>) {
    return quantize(eval(weights), options);
  } else {
    return detail::quantize_rows<T>(weights.data(), weights.shape(), weights.strides(),
                                    options.bits);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
