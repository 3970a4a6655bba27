// Reads blocks of a producer's operand, whatever its stored type and layout, as the compute type.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/cpu/product/kernel_table.hpp>
#include <weft/cpu/scratch.hpp>
#include <weft/cpu/stage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class T>
class block_reader {
 public:
  template <class Stored>
  static block_reader of(const bound_operand& x) {
    return {x, gemm::packer_for<T, Stored>(dispatch_isa()), std::is_same_v<T, Stored>};
  }

  index_t stride(int axis) const { return x_->strides[is_turned_ && axis >= 2 ? 5 - axis : axis]; }

  /// The same images, with their columns as lines.
  block_reader turned() const {
    block_reader other = *this;
    other.is_turned_ = !is_turned_;
    return other;
  }

  /// Whether the elements are stored as `T`, so that a kernel can read them in place.
  bool is_native() const { return is_native_; }

  /// `at` counts stored elements from the operand's first.
  const std::byte* address(index_t at) const { return address_of(*x_, x_->offset + at); }
  const T* in_place(index_t at) const { return reinterpret_cast<const T*>(address(at)); }

  /// Copies the block that starts at `at` into rows that are `to_down` apart.
  void read(index_t at, index_t down, index_t across, T* to, index_t to_down, index_t rows,
            index_t cols) const {
    if (rows == 0 || cols == 0) return;
    if (is_native_ && across != 1 && magnitude(across) <= 4) {
      return copy_box<sizeof(T)>(address(at), reinterpret_cast<std::byte*>(to),
                                 {{rows, down, to_down}, {cols, across, 1}});
    }
    if (to_down == cols && (cols == 1 || down == cols * across)) {
      across = cols == 1 ? down : across;
      cols *= std::exchange(rows, 1);
    }
    pack_({rows, cols, address(at), down, across, to, to_down, cols, 0});
  }

 private:
  block_reader(const bound_operand& x, gemm::pack_function<T> pack, bool is_native)
      : x_(&x), pack_(pack), is_native_(is_native) {}

  const bound_operand* x_;
  gemm::pack_function<T> pack_;
  bool is_native_;
  bool is_turned_ = false;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
