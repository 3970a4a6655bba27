// Binds a plan to one evaluation. It settles all that does not depend on the device, which is left
// to allocate and to launch.
#pragma once

#include <string_view>

#include <weft/base/errors.hpp>
#include <weft/base/function_ref.hpp>
#include <weft/bind/overlap.hpp>
#include <weft/bind/passes.hpp>
#include <weft/bind/stages.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Is told of each choice that the plan could not make. It may be empty.
using note_function = function_ref<void(std::string_view choice)>;

inline constexpr std::string_view overlap_note =
    "the destination overlaps an operand, so the result goes through a temporary";

/// A list of the operands that must be copied before anything is written.
struct copied_operand {
  bound_operand* operand;
  const copied_operand* next;
};

/// A device makes the copies in `copied_first`, and runs the `passes` in order. The root of each
/// stores its result in a temporary, which lives until its `last_reader`, or else writes the
/// `target` of its outputs. Then it copies the outputs that went through a temporary. It writes no
/// destination until nothing can fail.
class binding {
 public:
  /// `dests` are in the order of the outputs' positions. With `is_generic`, nothing is concluded
  /// from sizes, strides or addresses, so that code made for the result suits any.
  WEFT_SETUP binding(workspace& space, const bound_plan& context, std::string_view operation,
                     const destination* dests, note_function note = {}, bool is_generic = false)
      : outputs(space.array<bound_output>(context.planned.outputs.size)),
        space_(space),
        context_(context),
        planned_(context.planned),
        binder_(space, context, is_generic),
        note_(note),
        is_generic_(is_generic),
        may_fail_midway_(may_fail_midway(planned_)) {
    for (int i = 0; i < outputs.size; ++i) bind_destination(operation, i, dests);
    binder_.bind_all_but_outputs(dests);
    for (int s = 0; s < planned_.stages.size && planned_.stages[s].outputs.count > 0; ++s) {
      bind_output_stage(s);
    }
    const pass_binder ordered(space, planned_, binder_.stages, is_generic);
    passes = ordered.passes;
    if (binder_.has_twins) {
      tell("a reduction or product repeats an earlier one, and is computed once");
    }
    if (ordered.has_split) {
      tell("a value is needed whole or is broadcast from size 1, so its stages run one by one");
    }
    for (const bound_pass& pass : passes) {
      for (bound_output& output : outputs_of(pass.root())) {
        if (output.writer == &pass.root()) choose_route(output, pass, dests);
      }
    }
  }

  /// As in `plan::outputs`.
  table<bound_output> outputs;
  table<bound_pass> passes;
  /// Only ever operands in the host's memory.
  const copied_operand* copied_first = nullptr;

  const bound_stage& stage(int index) const { return binder_.stages[index]; }

  /// They include those that are left to another variant of the stage.
  table<bound_output> outputs_of(const bound_stage& s) const {
    return s.planned->outputs.of(outputs);
  }

  void tell(std::string_view choice) const {
    if (note_) note_(choice);
  }

  /// The device then gives `output.target` its memory.
  WEFT_COLD void reroute(bound_output& output, std::string_view why) const {
    tell(why);
    output.way = route::through_temporary;
    output.target =
        own_operand(context_, output.dest.type, output.writer->shape, output.writer->rank);
    output.target.is_on_device = output.dest.is_on_device;
  }

  /// The temporary of an output, on the axes of its destination.
  WEFT_COLD bound_operand spread(const bound_output& output) const {
    const bound_operand& dest = output.dest;
    // The output may have been computed under the shape that it had before a `reshape`.
    const int n = planned_output_of(output).node;
    const bool fills = output.target.count() == dest.count();
    bound_operand from =
        own_operand(context_, dest.type, fills ? dest.shape : context_.shape_of_node(n),
                    fills ? dest.rank : context_.rank_of_node(n), output.target.memory);
    from.is_on_device = dest.is_on_device;
    broadcast(from, dest.shape, dest.rank);
    return from;
  }

 private:
  const planned_output& planned_output_of(const bound_output& output) const {
    return planned_.outputs[static_cast<int>(&output - outputs.items)];
  }

  void bind_destination(std::string_view operation, int i, const destination* dests) {
    bound_operand& dest = outputs[i].dest;
    const int position = planned_.outputs[i].position;
    bind_memory(dest, context_, dests[position]);
    if (dest.low != dest.high) check_distinct(operation, dest);
    for (int other = 0; other < i; ++other) {
      if (!share_bytes(outputs[other].dest, dest)) continue;
      const int earlier = planned_.outputs[other].position;
      fail<shape_error>(operation, {"the destinations ", lesser(earlier, position), " and ",
                                    greater(earlier, position), " overlap"});
    }
  }

  /// The axes over which to compute an output. A cheap lone map can loop over a larger destination.
  layout loops_for(const bound_output& output) const {
    const int n = planned_output_of(output).computed;
    const layout own{context_.shape_of_node(n), context_.rank_of_node(n)};
    const bool is_lone = planned_.stages.size == 1 && !is_generic_ && !planned_.nodes[n].has_costly;
    return is_lone && own.count() != output.dest.count() ? output.dest : own;
  }

  /// Reshaping the destination in place of a last `reshape` lets a transposed operand be read in
  /// tiles. Returns the node of that, if it can be left out.
  int leave_out_reshape(bound_stage& s) const {
    const int n = planned_.outputs[0].computed;
    if (!planned_.nodes[n].is(node_kind::reshape) || planned_.stages.size > 1 || outputs.size > 1 ||
        is_generic_ || s.shape != context_.shape_of_node(n)) {
      return nowhere;
    }
    const int inner = operand_of(planned_.nodes, n, 0);
    layout dest = outputs[0].dest;
    if (!try_reshape(dest, context_.shape_of_node(inner), context_.rank_of_node(inner))) {
      return nowhere;
    }
    s.shape = dest.shape;
    s.rank = dest.rank;
    return n;
  }

  /// Binds a variant of the stage for each shape among its outputs.
  void bind_output_stage(int index) {
    bound_stage* s = &binder_.stages[index];
    s->planned = &planned_.stages[index];
    s->active = 0;
    const table<bound_output> own = outputs_of(*s);
    for (int first = 0; first < own.size; ++first) {
      if (own[first].writer != nullptr || (own[first].dest.count() == 0 && !is_generic_)) continue;
      if (s->active != 0) s = s->variant = &space_.make<bound_stage>();
      const layout loops = loops_for(own[first]);
      s->shape = loops.shape;
      s->rank = loops.rank;
      s->active = output_set{1} << first;
      own[first].writer = s;
      for (int i = first + 1; i < own.size; ++i) {
        const layout other = loops_for(own[i]);
        const bool joins =
            own[i].dest.count() != 0 && same_sizes(s->shape, s->rank, other.shape, other.rank);
        if (!joins && !is_generic_) continue;
        s->active |= output_set{1} << i;
        own[i].writer = s;
      }
      binder_.bind(*s, index, leave_out_reshape(*s));
    }
  }

  void choose_route(bound_output& output, const bound_pass& pass, const destination* dests) {
    const bound_stage& writer = *output.writer;
    bound_operand& target = output.target = output.dest;
    const bool is_new = dests[planned_output_of(output).position].is_new;
    output.is_tangled = !is_new && may_overlap_itself(target);
    const bool fits = same_sizes(target.shape, target.rank, writer.shape, writer.rank) ||
                      (target.count() == count_of(writer.shape, writer.rank) &&
                       try_reshape(target, writer.shape, writer.rank));
    if (output.is_tangled || !fits) {
      return reroute(output, "the destination's layout needs the result in a temporary");
    }
    if (is_new) return;
    if (may_fail_midway_) {
      return reroute(output, "a function may throw, so the result goes through a temporary");
    }
    avoid_overlap(output, {&pass, static_cast<int>(passes.end() - &pass)});
  }

  /// Copying the operands that an output would spoil may cost less than copying the output. `rest`
  /// are the passes from its writer's on.
  void avoid_overlap(bound_output& output, table<const bound_pass> rest) {
    index_t bytes = 0;
    bool can_copy = !is_generic_;
    // A copy has other strides, which could change the order of a sum.
    for (const bound_pass& pass : rest)
      can_copy &=
          pass.stages.size == 1 && pass.root().is(stage_kind::map) && !pass.planned->has_slabs;
    const bound_operand& target = output.target;
    output.way = route_for(rest, target, [&](const bound_operand& x) {
      can_copy &= x.origin == nullptr && !x.is_on_device;
      bytes += greater(distinct_count(x), 1) * x.bytes;
    });
    if (bytes == 0) return;
    if (!can_copy || 2 * bytes > target.count() * target.bytes)
      return reroute(output, overlap_note);
    tell("the destination overlaps a small operand, so that is copied first");
    route_for(rest, target, [&](bound_operand& x) {
      x.low = x.high = 0;  // Its copy overlaps nothing.
      copied_first = &space_.make<copied_operand>(copied_operand{&x, copied_first});
    });
  }

  workspace& space_;
  const bound_plan& context_;
  const plan& planned_;
  stage_binder binder_;
  note_function note_;
  bool is_generic_;
  bool may_fail_midway_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
