// Gives the nodes of a leg their sizes and their memory, as walking a tree does for a formula.
#pragma once

#include <weft/eval/execute.hpp>
#include <weft/grad/history.hpp>
#include <weft/grad/statement_code.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

inline index_t size_named(const runtime_node* nodes, size_name name) {
  return name == unit_size ? 1 : nodes[name / max_rank].shape[name % max_rank];
}

inline per_axis shape_of_frame(const runtime_node* nodes, const frame& sizes) {
  per_axis shape{};
  for (int axis = 0; axis < sizes.rank; ++axis) shape[axis] = size_named(nodes, sizes.sizes[axis]);
  return shape;
}

/// Stands for an output that nobody wants: the engine leaves out one that has no elements.
inline destination unwanted(dtype type) {
  static constexpr index_t no_elements = 0;
  return {nullptr, &no_elements, &no_elements, 1, type};
}

/// Row-major elements that nothing else can see yet.
inline destination new_destination(workspace& space, const void* memory, const index_t* shape,
                                   int rank, dtype type) {
  index_t* const strides = space.array<index_t>(rank).items;
  fill_row_major(strides, shape, rank);
  return {memory, shape, strides, rank, type, false, true};
}

inline index_t bytes_of_value(const backward_plan& p, int index, const runtime_node* nodes) {
  const forward_value& value = p.values[index];
  return count_of(nodes[value.from].shape, p.formula.nodes[value.from].shape.rank) *
         bytes_of(value.type);
}

/// For a `forward_value`, which is not wanted if it has no `memory`.
inline destination value_destination(workspace& space, const backward_plan& p, int index,
                                     const runtime_node* nodes, const void* memory) {
  const forward_value& value = p.values[index];
  if (memory == nullptr) return unwanted(value.type);
  return new_destination(space, memory, nodes[value.from].shape,
                         p.formula.nodes[value.from].shape.rank, value.type);
}

class leg_binding {
 public:
  /// `sums` are the statement's, and `priors` has an entry for each deposit.
  leg_binding(workspace& space, const statement_code& code, const leg_code& leg,
              statement_values values, const gradient_sum* sums = nullptr,
              const placed* priors = nullptr)
      : code_(code),
        leg_(leg),
        graph_(leg.code->planned->nodes),
        values_(values),
        bound_(space.array<runtime_node>(graph_.size)),
        rooms_(space.room_for<room>(graph_.size).items) {
    for (int n = 0; n < graph_.size; ++n) {
      if (leg.origins[n] == nowhere) continue;
      const derived_node& d = code.plan.nodes[leg.origins[n]];
      if (d.is == recipe::forward) {
        bound_[n] = values.nodes[d.from];
      } else if (d.is == recipe::prior) {
        bound_[n] = {priors[d.k].shape, priors[d.k].memory, priors[d.k].strides.begin()};
      } else if (d.is == recipe::saved || d.is == recipe::sum) {
        bind_stored(n, d, d.is == recipe::sum ? sums[d.k].data() : values.saved[d.k].data());
      } else {
        bind_computed(n, d);
      }
    }
  }

  /// With `told`, it only appends what it would do.
  void run(const destination* dests, const eval_options& options, std::string* told) const {
    bool wants_any = false;
    for (int i = 0; i < leg_.outputs.size; ++i)
      wants_any |= count_of(dests[i].shape, dests[i].rank) != 0;
    if (told != nullptr) {
      *told += explain_execution(*leg_.code, bound_.items, dests, options);
    } else if (wants_any) {
      leg_.execute("backward", *leg_.code, bound_.items, dests, options);
    }
  }

 private:
  struct room {
    per_axis shape;
    /// A leaf's strides, or a view's starts, or the state of an operation.
    per_axis words;
  };

  void bind_stored(int n, const derived_node& d, const void* data) {
    const index_t* const shape = values_.nodes[d.from].shape;
    fill_row_major(rooms_[n].words.begin(), shape, d.shape.rank);
    bound_[n] = {shape, data, rooms_[n].words.begin()};
  }

  void bind_computed(int n, const derived_node& d) {
    static constexpr per_axis steps{{1, 1, 1, 1, 1, 1, 1, 1}};
    room& own = rooms_[n] = {steps, {}};
    bound_[n] = {own.shape.begin(), own.words.begin(), steps.begin()};
    const int rank = d.shape.rank;
    switch (d.is) {
      case recipe::number: return hold(own, d.type, d.number);
      case recipe::share: return hold(own, d.type, share_of_frames(d));
      case recipe::count:
        return hold(own, d.type,
                    static_cast<double>(
                        count_of(shape_of_frame(values_.nodes, d.sizes).begin(), d.sizes.rank)));
      case recipe::part: return bind_part(own, d);
      case recipe::function_slope: make_slope(own, leg_.origins[n], d); break;
      default: break;
    }
    for (int child = graph_[n].first_child, k = 0; child != nowhere;
         child = graph_[child].next_sibling, ++k) {
      const index_t* const from = bound_[graph_[child].value].shape;
      const int from_rank = graph_[child].shape.rank;
      for (int axis = 0; axis < from_rank; ++axis) {
        int target = axis + rank - from_rank;
        if (d.is == recipe::view || d.is == recipe::fold) target = d.targets[axis];
        if (d.is == recipe::product && axis == from_rank - 1 - k) continue;
        if (d.is == recipe::rows) {
          own.shape[axis == from_rank - 1 ? 1 : 0] *= from[axis];
        } else if (target != no_axis && from[axis] != 1) {
          own.shape[target] = from[axis];
        }
      }
    }
    if (d.is == recipe::view && d.sizes.rank > 0)
      own.shape = shape_of_frame(values_.nodes, d.sizes);
  }

  static void hold(room& own, dtype type, double value) {
    const auto narrow = static_cast<float>(value);
    std::memcpy(own.words.begin(), type == dtype::f64 ? static_cast<const void*>(&value) : &narrow,
                static_cast<std::size_t>(bytes_of(type)));
  }

  double share_of_frames(const derived_node& d) const {
    double copies = 1;
    for (int axis = 0; axis < d.sizes.rank; ++axis) {
      const index_t whole = size_named(values_.nodes, d.whole.sizes[axis]);
      if (whole != size_named(values_.nodes, d.sizes.sizes[axis]))
        copies *= static_cast<double>(whole);
    }
    if (copies == 0) {
      fail<grad_error>("backward",
                       {"a value that is used twice is broadcast from size 1 to size 0; "
                        "make it a variable of its own"});
    }
    return 1 / copies;
  }

  void bind_part(room& own, const derived_node& d) const {
    const backward_plan& p = code_.plan;
    const int axis = p.formula.rule(d.from).axis;
    for (int k = 0; k < d.k; ++k)
      own.words[axis] += values_.nodes[p.operand(d.from, k)].shape[axis];
    for (int a = 0; a < d.shape.rank; ++a)
      own.shape[a] = values_.nodes[p.operand(d.from, d.k)].shape[a];
  }

  void make_slope(room& own, int derived, const derived_node& d) const {
    for (const node_code& maker : code_.slope_makers) {
      if (maker.node == derived) maker.make_slope(own.words.begin(), values_.nodes[d.from].data);
    }
  }

  const statement_code& code_;
  const leg_code& leg_;
  graph graph_;
  statement_values values_;
  table<runtime_node> bound_;
  room* rooms_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
