// The weights of a convolution, as the packed right-hand operand of a product: one column for each
// output channel, and rows in the order of tap line, tap and input channel.
#pragma once

#include <weft/cpu/copy.hpp>
#include <weft/cpu/product/packed_weights.hpp>
#include <weft/cpu/stage.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Writes one panel of the OIHW weights at `data`. It leaves the columns past the last alone.
template <int Bytes>
WEFT_ENGINE void pack_filter_panel(const std::byte* data, const index_t* shape,
                                   const index_t* strides, index_t panel, std::byte* panels) {
  constexpr index_t width = packed_panel_cols;
  const index_t tap = shape[1] * width;
  box filters({shape[2], strides[2], shape[3] * tap}, {shape[3], strides[3], tap});
  filters.add({shape[1], strides[1], width});
  filters.add({lesser(width, shape[0] - panel * width), strides[0], 1});
  copy_box<Bytes>(data + panel * width * strides[0] * Bytes,
                  panels + panel * shape[2] * shape[3] * tap * Bytes, filters);
}
WEFT_PREBUILT(pack_filter_panel<2>);
WEFT_PREBUILT(pack_filter_panel<4>);

/// Weights that were packed beforehand, or are packed into scratch when the kernel starts.
class filter_bank {
 public:
  /// They are the stage's second operand, of rank 1 if it is packed.
  template <class Stored>
  static filter_bank of(const bound_stage& s, index_t depth) {
    filter_bank bank;
    bank.weights_ = &s.operands[1];
    if (s.operands[1].rank == 1) return bank;
    bank.shape_ = s.operands[1].shape;
    bank.bytes_ = packed_bytes<Stored>(depth, s.shape[1]);
    bank.pack_ = &pack_filter_panel<size_of<Stored>>;
    return bank;
  }

  index_t scratch_bytes() const { return bytes_; }
  const char* describe() const { return pack_ != nullptr ? ", packs the weights" : ""; }

  const std::byte* panels(std::byte* scratch, allowed_threads threads, int workers) const {
    const std::byte* data = address_of(*weights_, weights_->offset);
    if (pack_ == nullptr) return data;
    run_tasks(threads, workers, ceil_div(shape_[0], packed_panel_cols),
              [&](index_t first, index_t last, int /*slot*/) {
                for (index_t panel = first; panel < last; ++panel) {
                  pack_(data, shape_, weights_->strides.begin(), panel, scratch);
                }
              });
    return scratch;
  }

 private:
  const bound_operand* weights_ = nullptr;
  const index_t* shape_ = nullptr;
  index_t bytes_ = 0;
  decltype(&pack_filter_panel<4>) pack_ = nullptr;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
