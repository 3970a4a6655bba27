// Runs the backward pass of one statement: finds where each deposit goes, and evaluates the legs.
#pragma once

#include <weft/grad/leg_binding.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Blocks that live until the end of a scope.
class held_blocks {
 public:
  held_blocks(workspace& space, int most)
      : blocks_(reinterpret_cast<storage*>(space.bytes(most * size_of<storage>))) {}
  held_blocks(const held_blocks&) = delete;
  held_blocks& operator=(const held_blocks&) = delete;
  ~held_blocks() { std::destroy_n(blocks_, count_); }

  const storage& hold(storage block) {
    return *::new (blocks_ + count_++) storage(std::move(block));
  }

 private:
  storage* blocks_;
  int count_ = 0;
};

class statement_backward {
 public:
  /// `input_sums` has an entry for each edge, which is null if it wants no gradient. With `told`,
  /// nothing is computed, and that is told what would be.
  statement_backward(const statement_code& code, statement_values values, gradient_sum* sums,
                     gradient_sum* const* input_sums, const eval_options& options, workspace& space,
                     std::string* told = nullptr)
      : code_(code),
        plan_(code.plan),
        values_(values),
        sums_(sums),
        input_sums_(input_sums),
        options_(options),
        space_(space),
        told_(told) {}

  void run() {
    for (int k = 0; k < plan_.formula.results.size; ++k) {
      if (!sums_[k].is_set() && is_read(k)) sums_[k].writable(bytes_of_sum(plan_.values[k].from));
    }
    for (int leg = 0; leg < plan_.counts.legs; ++leg) {
      const workspace::scope scope(space_);
      for (const node_code& adjoint : code_.adjoints) {
        if (plan_.roles[adjoint.node].leg == leg) run_adjoint(adjoint);
      }
      for (const deposit& d : plan_.deposits) {
        if (d.leg == leg && d.value == nowhere && sum_of(d.base) != nullptr)
          add_stored(d, sums_[d.source].owner());
      }
      if (code_.legs[leg].code != nullptr) run_leg(code_.legs[leg]);
      for (int k = 0; k < plan_.formula.results.size; ++k) sums_[k].clear();
      for (const node_role& role : plan_.roles) {
        if (role.sum != nowhere && role.leg == leg) sums_[role.sum].clear();
      }
    }
  }

 private:
  /// Where an output of a leg goes.
  struct output_place {
    const deposit* given;
    gradient_sum* sum;
    per_axis shape;
    layout within;
    /// It goes straight into the sum, and not through `temporary`.
    bool is_direct;
    const storage* temporary;
  };

  bool is_read(int result) const { return plan_.roles[plan_.values[result].from].is_active; }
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

  void run_adjoint(const node_code& adjoint) {
    const int n = adjoint.node;

    held_blocks unwanted(space_, node(n).arity);
    const table<void*> gradients = space_.array<void*>(node(n).arity);
    for (int k = 0; k < gradients.size; ++k) {
      const int operand = plan_.operand(n, k);
      if (!plan_.roles[operand].is_active) continue;
      gradient_sum spare;
      gradient_sum& sum = sum_of(operand) != nullptr ? *sum_of(operand) : spare;
      gradients[k] = sum.writable(bytes_of_sum(operand));
      unwanted.hold(spare.owner());
    }
    if (told_ != nullptr)
      return append(*told_, {"backward: the adjoint of ", node(n).facts.name, "\n"});
    adjoint.adjoint({values_, sum_of(n)->data(), gradients.items});
  }

  /// Adds row-major elements that have the shape of the deposit.
  void add_stored(const deposit& d, storage block) {
    gradient_sum& sum = *sum_of(d.base);
    layout within = window(d.target, d.base);
    per_axis shape = shape_of_frame(values_.nodes, d.sizes);
    const int rank = d.sizes.rank;
    const sum_kernels& kernels = *code_.kernels[type_of_sum(d.base) == dtype::f64 ? 1 : 0];
    if (count_of(shape.begin(), rank) == 0 || told_ != nullptr) {
      sum.writable(bytes_of_sum(d.base));
      return;
    }
    for (int axis = 0; axis < rank; ++axis) {
      if (!must_sum(within, shape, axis)) continue;
      const shape_t<3> parts{count_of(shape.begin(), axis), std::exchange(shape[axis], 1),
                             count_of(shape.begin() + axis + 1, rank - axis - 1)};
      storage summed(parts[0] * parts[2] * bytes_of(type_of_sum(d.base)), nullptr);
      kernels.reduce(summed.data(), block.data(), parts, options_);
      block = std::move(summed);
    }
    within.shape = shape.begin();
    const placed added = row_major_placed(block.data(), shape.begin(), rank);
    if (sum.is_own() || within.count() != count_of_node(d.base)) {
      const placed to = place(within, sum.writable(bytes_of_sum(d.base)), d.base);
      return kernels.add(to, to, added, options_);
    }
    if (!sum.is_set() && is_row_major(shape.begin(), within.strides.begin(), rank))
      return sum.borrow(std::move(block));
    tensor_storage fresh(bytes_of_sum(d.base), nullptr);
    kernels.add(
        place(within, fresh.data(), d.base),
        sum.is_set() ? place(within, sum.data(), d.base) : zeros_placed(shape.begin(), rank), added,
        options_);
    sum.replace(std::move(fresh));
  }

  static bool overlap(const layout& a, const layout& b) {
    const auto spanning = [](const layout& x) {
      bound_operand bound{x};
      bound.bytes = 1;
      const byte_span span = span_of(nullptr, x.shape, x.strides.begin(), x.rank, 1);
      bound.low = span.low + static_cast<std::uintptr_t>(x.offset);
      bound.high = span.high + static_cast<std::uintptr_t>(x.offset);
      return bound;
    };
    return share_bytes(spanning(a), spanning(b));
  }

  void choose_places(const leg_code& leg, table<output_place> places) const {
    for (int i = 0; i < places.size; ++i) {
      const deposit& d = plan_.deposits[leg.outputs[i].index];
      output_place& own = places[i] = {
          &d,   sum_of(d.base), shape_of_frame(values_.nodes, d.sizes), window(d.target, d.base),
          true, nullptr};
      for (int axis = 0; axis < d.sizes.rank; ++axis)
        own.is_direct &= !must_sum(own.within, own.shape, axis);
      for (int j = 0; j < i && own.is_direct; ++j) {
        own.is_direct = !(places[j].is_direct && places[j].sum == own.sum &&
                          overlap(places[j].within, own.within));
      }
    }
  }

  void run_leg(const leg_code& leg) {
    const table<output_place> places = space_.array<output_place>(leg.outputs.size);
    const table<destination> dests = space_.array<destination>(places.size);
    const table<placed> priors = space_.array<placed>(plan_.deposits.size);
    // A sum that the outputs cover is written afresh, and takes the new block once that is done.
    struct fresh_sums : table<tensor_storage> {
      ~fresh_sums() { std::destroy_n(items, size); }
    } fresh{
        {reinterpret_cast<tensor_storage*>(space_.bytes(places.size * size_of<tensor_storage>))}};
    held_blocks temporaries(space_, places.size);
    choose_places(leg, places);
    for (int i = 0; i < places.size; ++i) {
      output_place& own = places[i];
      const int base = own.given->base;
      const int rank = own.given->sizes.rank;
      const dtype type = type_of_sum(base);
      tensor_storage& block = *::new (fresh.items + fresh.size++) tensor_storage;
      placed& prior = priors[leg.outputs[i].index] = zeros_placed(own.shape.begin(), rank);
      if (own.sum == nullptr) {
        dests[i] = unwanted(type);
        continue;
      }
      if (!own.is_direct) {
        own.temporary = &temporaries.hold({prior.count() * bytes_of(type), nullptr});
        dests[i] = new_destination(space_, own.temporary->data(), own.shape.begin(), rank, type);
        continue;
      }
      int first = i;
      index_t covered = 0;
      for (int j = places.size - 1; j >= 0; --j) {
        if (!places[j].is_direct || places[j].sum != own.sum) continue;
        covered += places[j].within.count();
        first = j;
      }
      const bool is_fresh = !own.sum->is_own() && covered == count_of_node(base);
      if (is_fresh && first == i) block = {bytes_of_sum(base), nullptr};
      const void* const memory =
          is_fresh ? fresh[first].data() : own.sum->writable(bytes_of_sum(base));
      if (own.sum->is_set()) prior = place(own.within, own.sum->data(), base);
      dests[i] = {place(own.within, memory, base).memory,
                  own.shape.begin(),
                  own.within.strides.begin(),
                  rank,
                  type,
                  false,
                  is_fresh};
    }
    if (told_ != nullptr) *told_ += "backward: ";
    leg_binding(space_, code_, leg, values_, sums_, priors.items).run(dests.items, options_, told_);
    for (int i = 0; i < places.size; ++i) {
      if (fresh[i].data() != nullptr) places[i].sum->replace(std::move(fresh[i]));
    }
    for (const output_place& own : places) {
      if (own.temporary != nullptr) add_stored(*own.given, *own.temporary);
      if (own.sum != nullptr && !own.sum->is_set()) own.sum->writable(0);
    }
  }

  const statement_code& code_;
  const backward_plan& plan_;
  statement_values values_;
  gradient_sum* sums_;
  gradient_sum* const* input_sums_;
  const eval_options& options_;
  workspace& space_;
  std::string* told_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
