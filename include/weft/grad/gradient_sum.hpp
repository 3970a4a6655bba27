// The memory in which the parts of one gradient are added together.
#pragma once

#include <cstring>
#include <utility>
#include <weft/eval/eval.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/ops/arithmetic.hpp>

namespace weft::detail {

/// Row-major elements, which do not exist until something is added. The first part may be borrowed
/// from a sum that is complete, so that a gradient which is only passed on is never copied.
class gradient_sum {
 public:
  bool is_set() const { return is_set_; }
  bool is_own() const { return is_set_ && borrowed_ == nullptr; }
  /// Holds no block if the sum shows an operand, which only a statement's own sums do.
  const storage& owner() const { return is_own() ? own_ : lender_; }
  const void* data() const { return is_own() ? own_.data() : borrowed_; }

  void borrow(const void* elements, storage lender) {
    borrowed_ = elements;
    lender_ = std::move(lender);
    is_set_ = true;
  }

  /// Takes a block that holds the whole sum so far.
  void replace(tensor_storage block) {
    clear();
    own_ = std::move(block);
    is_set_ = true;
  }

  /// The elements so far, in memory that may be added to.
  void* writable(index_t bytes) {
    if (is_own()) return own_.data();
    tensor_storage block(bytes, nullptr);
    const auto size = static_cast<std::size_t>(bytes);
    if (bytes > 0)
      is_set_ ? std::memcpy(block.data(), borrowed_, size) : std::memset(block.data(), 0, size);
    replace(std::move(block));
    return own_.data();
  }

  tensor_storage take(index_t bytes) {
    writable(bytes);
    is_set_ = false;
    return std::move(own_);
  }

  void clear() { *this = {}; }

  /// Back to zeros. Unless a view would show them, they need not be written.
  void reset(index_t bytes) {
    if (!own_.is_shared()) return clear();
    std::memset(own_.data(), 0, static_cast<std::size_t>(bytes));
  }

 private:
  tensor_storage own_;
  storage lender_;
  const void* borrowed_ = nullptr;
  bool is_set_ = false;
};

/// Elements whose type and rank are known at run time. `memory` includes the offset.
struct placed : layout {
  const void* memory = nullptr;
};

/// The arithmetic on sums that no plan holds, for one element type.
struct sum_kernels {
  /// `to = a + b`, all of one shape.
  void (*add)(const placed& to, const placed& a, const placed& b, const eval_options& options);
  /// Sums the middle axis of row-major elements.
  void (*reduce)(void* to, const void* from, const shape_t<3>& shape, const eval_options& options);
};

inline namespace WEFT_ISA {

template <class T>
struct sum_kernels_for {
  static borrowed_view<T, max_rank> view_of(const placed& x) {
    shape_t<max_rank> shape;
    for (int axis = 0; axis < max_rank; ++axis)
      shape.data()[axis] = axis < x.rank ? x.shape[axis] : 1;
    return {static_cast<T*>(const_cast<void*>(x.memory)), shape,
            shape_from<max_rank>(x.strides.items)};
  }

  static void add(const placed& to, const placed& a, const placed& b, const eval_options& options) {
    weft::eval_into(view_of(to), view_of(a) + view_of(b), options);
  }

  static void reduce(void* to, const void* from, const shape_t<3>& shape,
                     const eval_options& options) {
    weft::eval_into(weft::view(static_cast<T*>(to), shape[0], shape[2]),
                    weft::sum<1>(weft::view(static_cast<const T*>(from), shape)), options);
  }

  static constexpr sum_kernels value{&add, &reduce};
};

/// Zeros of any floating type, in any shape.
inline placed zeros_placed(const index_t* shape, int rank) {
  static constexpr double zero = 0;
  return {{shape, rank}, &zero};
}

inline placed row_major_placed(const void* memory, const index_t* shape, int rank) {
  placed x{{}, memory};
  lay_out(x, shape, rank);
  return x;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
