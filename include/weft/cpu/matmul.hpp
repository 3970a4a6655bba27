// Feeds a `matmul` stage to the product engine.
#pragma once

#include <utility>

#include <weft/cpu/producer.hpp>
#include <weft/cpu/product/product.hpp>
#include <weft/cpu/small_product.hpp>
#include <weft/cpu/tiny_products.hpp>
#include <weft/expr/matmul.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The sizes and strides of a batched product, arranged as the engine runs it best.
struct product_layout {
  struct matrices {
    per_axis batch{};
    index_t down = 0;
    index_t across = 0;
  };

  int batch_rank;
  index_t m, n, k;
  matrices a, b, c;
  axis_groups groups;
  /// The engine computes the transposed result, from the operands in reverse.
  bool is_swapped = false;

  WEFT_SETUP product_layout(const bound_stage& s, const bound_operand& out)
      : batch_rank(s.rank - 2),
        m(s.shape[s.rank - 2]),
        n(s.shape[s.rank - 1]),
        k(s.operands[0].shape[s.operands[0].rank - 1]),
        a(matrices_of(s.operands[0], s.operands[0].rank)),
        b(is_packed(s) ? matrices{} : matrices_of(s.operands[1], s.operands[1].rank)),
        c(matrices_of(out, s.rank)),
        groups{axis_bit(s.rank - 2), axis_bit(s.rank - 1)} {
    // The epilogue's vectors run along the columns, so those should be the contiguous axis.
    if (c.across != 1 && c.down == 1 && !is_packed(s)) swap_sides();
    while (batch_rank > 0 && join_rows(s.shape[batch_rank - 1])) {
      groups.rows |= axis_bit(--batch_rank);
    }
  }

  /// Whether the output's rows are evenly spaced and contiguous.
  bool c_is_direct() const { return c_is_even_ && (c.across == 1 || n == 1); }

 private:
  /// A right-hand operand of rank 1 holds the panels of packed weights.
  static bool is_packed(const bound_stage& s) { return s.operands[1].rank == 1; }

  matrices matrices_of(const bound_operand& x, int rank) const {
    matrices result{{}, x.strides[rank - 2], x.strides[rank - 1]};
    for (int axis = 0; axis < rank - 2; ++axis) {
      result.batch[axis + batch_rank + 2 - rank] = x.strides[axis];
    }
    return result;
  }

  void swap_sides() {
    is_swapped = true;
    std::swap(m, n);
    std::swap(a, b);
    std::swap(groups.rows, groups.cols);
    for (matrices* x : {&a, &b, &c}) std::swap(x->down, x->across);
  }

  /// Makes the last batch axis part of the rows, if one right-hand matrix serves all of it. That
  /// matrix is then read once.
  bool join_rows(index_t extent) {
    const int axis = batch_rank - 1;
    if (extent == 1) return true;
    if (b.batch[axis] != 0 || (m != 1 && a.batch[axis] != a.down * m)) return false;
    if (m == 1) {
      a.down = a.batch[axis];
      c.down = c.batch[axis];
    }
    c_is_even_ &= c.batch[axis] == c.down * m;
    m *= extent;
    return true;
  }

  bool c_is_even_ = true;
};

template <class T>
using describe_operand = product_operand<T> (*)(const bound_operand&, const product_layout&,
                                                const product_layout::matrices&);

template <class T, class Stored>
product_operand<T> stored_as(const bound_operand& x, const product_layout& /*layout*/,
                             const product_layout::matrices& strides) {
  return product_operand<T>::of(reinterpret_cast<const Stored*>(address_of(x, x.offset)),
                                strides.down, strides.across, strides.batch.begin());
}

/// For a right-hand operand that holds the panels of a `packed<Stored, 2>`.
template <class T, class Stored>
product_operand<T> packed_as(const bound_operand& x, const product_layout& layout,
                             const product_layout::matrices& /*strides*/) {
  return product_operand<T>::template of_packed<Stored>(address_of(x, x.offset), layout.k);
}

template <class T>
class matmul_producer final : public producer {
 public:
  matmul_producer(const bound_stage& s, const producer_request& request, describe_operand<T> left,
                  describe_operand<T> right)
      : layout_(s, *request.out),
        epilogue_(request.epilogue),
        job_(problem(s, request, left, right), request.threads,
             request.epilogue_cycles_per_element) {}

  axis_groups groups() const override { return layout_.groups; }
  int workers() const override { return job_.workers(); }
  index_t scratch_bytes() const override { return job_.scratch_bytes(); }
  void run(std::byte* scratch) const override { job_.run(scratch); }
  std::string describe() const override { return job_.describe(); }

  void operator()(const product_block& b, int slot) const {
    epilogue_({b.batch, b.row, b.col, b.rows, b.cols, b.sums, b.stride}, slot);
  }

 private:
  product_problem<T> problem(const bound_stage& s, const producer_request& request,
                             describe_operand<T> left, describe_operand<T> right) const {
    product_problem<T> p;
    p.batch_rank = layout_.batch_rank;
    p.batch_shape = s.shape;
    p.m = layout_.m;
    p.n = layout_.n;
    p.k = layout_.k;
    p.a = layout_.is_swapped ? right(s.operands[1], layout_, layout_.a)
                             : left(s.operands[0], layout_, layout_.a);
    p.b = layout_.is_swapped ? left(s.operands[0], layout_, layout_.b)
                             : right(s.operands[1], layout_, layout_.b);
    if (request.may_borrow_out && layout_.c_is_direct()) {
      p.c = reinterpret_cast<T*>(address_of(*request.out, request.out->offset));
      p.c_row_stride = layout_.c.down;
      p.c_batch_strides = layout_.c.batch.begin();
    }
    if (p.c == nullptr || !request.only_copies) p.epilogue = *this;
    return p;
  }

  product_layout layout_;
  function_ref<void(const finished_block&, int)> epilogue_;
  product_job<T> job_;
};

template <class T>
WEFT_ENGINE producer& make_product(workspace& space, const bound_stage& s,
                                   const producer_request& request, describe_operand<T> left,
                                   describe_operand<T> right, tiny_products::kernel in_lanes) {
  const dense_kernel dense =
      dense_kernel_for<T>(s.operands[0].shape[s.operands[0].rank - 1], s.shape[s.rank - 1]);
  if (in_lanes != nullptr && count_of(s.shape, s.rank - 1) > 0) {
    const bound_operand& b = s.operands[1];
    const index_t sharing =
        count_of(b.shape, b.rank - 2) == 1 ? count_of(s.shape, s.rank - 1) : s.shape[s.rank - 2];
    if (tiny_products::suit_rows(sharing, s.shape[s.rank - 1], b.shape[b.rank - 2],
                                 std::is_floating_point_v<T>))
      return space.make<tiny_products>(s, request, in_lanes, dense, sharing);
  }
  if (in_lanes != nullptr && s.rank > 2) {
    const product_layout joined(s, *request.out);
    if (tiny_products::suit(count_of(s.shape, joined.batch_rank), joined.m, joined.n, joined.k,
                            size_of<T>))
      return space.make<tiny_products>(s, request, in_lanes, dense, 0);
  }
  return space.make<matmul_producer<T>>(s, request, left, right);
}
WEFT_PREBUILT(make_product<float>);
WEFT_PREBUILT(make_product<double>);

}  // namespace WEFT_ISA

template <class T, class A, class B>
struct cpu_implementation<this_isa, matmul_op, T, A, B> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    return make_product<T>(space, s, request, &stored_as<T, A>, &stored_as<T, B>,
                           &multiply_lanes<T, A, B>);
  }

  static bool small_result([[maybe_unused]] table<const small_operand> operands,
                           [[maybe_unused]] const layout& result, [[maybe_unused]] std::byte* out) {
    if constexpr (std::is_floating_point_v<T> && std::is_same_v<A, T> && std::is_same_v<B, T>) {
      return small_product<T>(operands, result, out);
    } else {
      return false;
    }
  }
};

}  // namespace weft::detail
