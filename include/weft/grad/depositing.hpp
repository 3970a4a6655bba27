// Runs the backward pass of one statement: finds where each deposit goes, and evaluates the legs.
#pragma once

#include <memory>
#include <weft/bind/overlap.hpp>
#include <weft/grad/statement_sums.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Objects that live until the end of a scope.
template <class T>
class scoped_array : public table<T> {
 public:
  scoped_array(workspace& space, int count)
      : table<T>{reinterpret_cast<T*>(space.bytes(count * size_of<T>)), count} {
    std::uninitialized_default_construct_n(this->items, count);
  }
  scoped_array(const scoped_array&) = delete;
  scoped_array& operator=(const scoped_array&) = delete;
  ~scoped_array() { std::destroy_n(this->items, this->size); }
};

class statement_backward : statement_sums {
 public:
  /// With `told`, nothing is computed, and that is told what would be.
  statement_backward(const statement_sums& sums, workspace& space, std::string* told = nullptr)
      : statement_sums(sums), space_(space), told_(told) {}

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
        if (d.leg == leg && d.output == nowhere && d.leader == nowhere) add_from_memory(d);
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
    storage temporary;
    /// For a sum that the outputs cover, and so write afresh. It takes the block once they have.
    tensor_storage fresh;
  };

  bool is_read(int result) const { return plan_.roles[plan_.values[result].from].is_active; }
  void run_adjoint(const node_code& adjoint) {
    const int n = adjoint.node;
    const scoped_array<gradient_sum> discarded(space_, node(n).arity);
    const table<void*> gradients = space_.array<void*>(node(n).arity);
    for (int k = 0; k < gradients.size; ++k) {
      const int operand = plan_.operand(n, k);
      if (!plan_.roles[operand].is_active) continue;
      gradient_sum& sum = sum_of(operand) != nullptr ? *sum_of(operand) : discarded[k];
      gradients[k] = sum.writable(bytes_of_sum(operand));
    }
    if (told_ != nullptr)
      return append(*told_, {"backward: the adjoint of ", node(n).facts.name, "\n"});
    adjoint.adjoint({values_, sum_of(n)->data(), gradients.items});
  }

  void add_from_memory(const deposit& d) {
    const derived_node& source = plan_.nodes[d.value];
    const runtime_node& from = values_.nodes[source.from];
    placed part;
    lay_out(part, from.shape, source.shape.rank,
            source.is == recipe::forward ? from.strides : nullptr);
    part.memory = source.is == recipe::forward ? from.data
                  : source.is == recipe::sum   ? sums_[source.k].data()
                                               : values_.saved[source.k].data();
    add(d, part, source.is == recipe::sum ? sums_[source.k].owner() : storage());
  }

  void add(const deposit& d, const placed& part, const storage& owner) {
    if (sum_of(d.base) == nullptr) return;
    if (told_ == nullptr) return add_stored(d, part, owner);
    const per_axis shape = shape_of_frame(values_.nodes, d.sizes);
    append(*told_, {"backward: ",
                    name_of(type_of_sum(d.base)),
                    {shape.begin(), d.sizes.rank},
                    " is passed on as it is stored\n"});
    sum_of(d.base)->writable(bytes_of_sum(d.base));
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
      output_place& own = places[i];
      own.given = &d;
      own.sum = sum_of(d.base);
      own.shape = shape_of_frame(values_.nodes, d.sizes);
      own.within = window(d.target, d.base);
      own.is_direct = !d.has_followers;
      for (int axis = 0; axis < d.sizes.rank; ++axis)
        own.is_direct &= !must_sum(own.within, own.shape, axis);
      for (int j = 0; j < i && own.is_direct; ++j) {
        own.is_direct = !(places[j].is_direct && places[j].sum == own.sum &&
                          overlap(places[j].within, own.within));
      }
    }
  }

  /// Finds the memory of output `i`, and what it adds to.
  destination open_output(table<output_place> places, int i, placed& prior) {
    output_place& own = places[i];
    const int base = own.given->base;
    const int rank = own.given->sizes.rank;
    const dtype type = type_of_sum(base);
    prior = zeros_placed(own.shape.begin(), rank);
    if (own.sum == nullptr && !own.given->has_followers) return unwanted(type);
    if (!own.is_direct) {
      own.temporary = {prior.count() * bytes_of(type), nullptr};
      return new_destination(space_, own.temporary.data(), own.shape.begin(), rank, type);
    }
    output_place* first = nullptr;
    index_t covered = 0;
    for (output_place& other : places) {
      if (!other.is_direct || other.sum != own.sum) continue;
      covered += other.within.count();
      if (first == nullptr) first = &other;
    }
    const bool is_fresh = !own.sum->is_own() && covered == count_of_node(base) && covered > 0;
    if (is_fresh && first == &own) own.fresh = {bytes_of_sum(base), nullptr};
    const void* const block =
        is_fresh ? first->fresh.data() : own.sum->writable(bytes_of_sum(base));
    if (own.sum->is_set()) prior = place(own.within, own.sum->data(), base);
    return {place(own.within, block, base).memory,
            own.shape.begin(),
            own.within.strides.begin(),
            rank,
            type,
            false,
            is_fresh};
  }

  void run_leg(const leg_code& leg) {
    const table<destination> dests = space_.array<destination>(leg.outputs.size);
    int deposits = leg.outputs.size;
    for (; deposits > 0 && leg.outputs[deposits - 1].is_value; --deposits) {
      const int index = leg.outputs[deposits - 1].index;
      dests[deposits - 1] =
          value_destination(space_, plan_, index, values_.nodes, values_.saved[index].data());
    }
    const scoped_array<output_place> places(space_, deposits);
    const table<placed> priors = space_.array<placed>(plan_.deposits.size);
    choose_places(leg, places);
    for (int i = 0; i < places.size; ++i)
      dests[i] = open_output(places, i, priors[leg.outputs[i].index]);
    if (told_ != nullptr) *told_ += "backward: ";
    leg_binding(space_, code_, leg, values_, sums_, priors.items).run(dests.items, options_, told_);
    for (output_place& own : places) {
      if (own.fresh.data() != nullptr) own.sum->replace(std::move(own.fresh));
    }
    for (int i = 0; i < places.size; ++i) {
      const output_place& own = places[i];
      if (own.is_direct) continue;
      const placed part =
          row_major_placed(own.temporary.data(), own.shape.begin(), own.given->sizes.rank);
      for (const deposit& d : plan_.deposits) {
        if (&d == own.given || d.leader == leg.outputs[i].index) add(d, part, own.temporary);
      }
    }
  }

  workspace& space_;
  std::string* told_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
