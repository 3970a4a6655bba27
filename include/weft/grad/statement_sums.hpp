// The sums that one statement adds to, and how a part that lies in memory is added to one.
#pragma once

#include <weft/grad/leg_binding.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class statement_sums {
 public:
  /// `input_sums` has an entry for each edge, which is null if it wants no gradient.
  statement_sums(const statement_code& code, statement_values values, gradient_sum* sums,
                 gradient_sum* const* input_sums, const eval_options& options)
      : code_(code),
        plan_(code.plan),
        values_(values),
        sums_(sums),
        options_(options),
        input_sums_(input_sums) {}

 protected:
  const graph_node& node(int n) const { return plan_.formula.nodes[n]; }
  index_t count_of_node(int n) const {
    return count_of(values_.nodes[n].shape, node(n).shape.rank);
  }
  dtype type_of_sum(int n) const { return compute_type(node(n).type); }
  index_t bytes_of_sum(int n) const { return count_of_node(n) * bytes_of(type_of_sum(n)); }

  gradient_sum* sum_of(int n) const {
    const node_role& role = plan_.roles[n];
    return role.edge != nowhere ? input_sums_[role.edge] : &sums_[role.sum];
  }

  /// Where the elements of `target` lie in the sum of `base`.
  layout window(int target, int base) const {
    layout x;
    if (target == base || node(target).is(node_kind::reshape)) {
      lay_out(x, values_.nodes[target].shape, node(target).shape.rank);
    } else {
      x = window(plan_.operand(target, 0), base);
      look_through(x, node(target).facts.targets, values_.nodes[target], node(target).shape.rank);
    }
    return x;
  }

  placed place(const layout& within, const void* block, int base) const {
    return {within,
            static_cast<const std::byte*>(block) + within.offset * bytes_of(type_of_sum(base))};
  }

  /// Whether a deposit of this shape has several elements for one of the sum's, along an axis.
  static bool must_sum(const layout& within, const per_axis& shape, int axis) {
    return shape[axis] != 1 && within.strides[axis] == 0;
  }

  /// Adds `part`, which broadcasts to the shape of the deposit. `owner` holds it, or else is empty.
  void add_stored(const deposit& d, placed part, storage owner) const {
    gradient_sum& sum = *sum_of(d.base);
    layout within = window(d.target, d.base);
    per_axis shape = shape_of_frame(values_.nodes, d.sizes);
    broadcast(part, shape.begin(), d.sizes.rank);
    if (part.count() == 0) {
      sum.writable(bytes_of_sum(d.base));
      return;
    }
    for (int axis = 0; axis < part.rank; ++axis) {
      if (must_sum(within, shape, axis)) sum_along(axis, shape, part, owner, d.base);
    }
    within.shape = shape.begin();
    if (sum.is_own() || within.count() != count_of_node(d.base)) {
      const placed to = place(within, sum.writable(bytes_of_sum(d.base)), d.base);
      return kernels(d.base).add(to, to, part, options_);
    }
    const bool can_borrow = owner.data() != nullptr || plan_.roles[d.base].edge == nowhere;
    if (can_borrow && !sum.is_set() && is_dense(within) && is_dense(part))
      return sum.borrow(part.memory, std::move(owner));
    tensor_storage fresh(bytes_of_sum(d.base), nullptr);
    const placed prior =
        sum.is_set() ? place(within, sum.data(), d.base) : zeros_placed(part.shape, part.rank);
    kernels(d.base).add(place(within, fresh.data(), d.base), prior, part, options_);
    sum.replace(std::move(fresh));
  }

  const statement_code& code_;
  const backward_plan& plan_;
  statement_values values_;
  gradient_sum* sums_;
  eval_options options_;

 private:
  static bool is_dense(const layout& x) { return is_row_major(x.shape, x.strides.begin(), x.rank); }

  const sum_kernels& kernels(int base) const {
    return *code_.kernels[type_of_sum(base) == dtype::f64 ? 1 : 0];
  }

  /// Leaves size 1 along an axis of `shape`, which is that of `part`.
  void sum_along(int axis, per_axis& shape, placed& part, storage& owner, int base) const {
    const auto take = [&](storage block) {
      part = row_major_placed(block.data(), shape.begin(), part.rank);
      owner = std::move(block);
    };
    const index_t bytes = bytes_of(type_of_sum(base));
    if (!is_dense(part)) {
      storage dense(part.count() * bytes, nullptr);
      kernels(base).add(row_major_placed(dense.data(), part.shape, part.rank),
                        zeros_placed(part.shape, part.rank), part, options_);
      take(std::move(dense));
    }
    const shape_t<3> sizes{count_of(shape.begin(), axis), std::exchange(shape[axis], 1),
                           count_of(shape.begin() + axis + 1, part.rank - axis - 1)};
    storage summed(sizes[0] * sizes[2] * bytes, nullptr);
    kernels(base).reduce(summed.data(), part.memory, sizes, options_);
    take(std::move(summed));
  }

  gradient_sum* const* input_sums_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
