// What a GPU adds to a bound plan: its buffers, and its stages as a kernel knows them.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include <weft/bind/binding.hpp>
#include <weft/gpu/kernels/call.hpp>

namespace weft::detail::accel {

/// A traced plan with the run-time part of its tree. A device leaf's data is its `memory`.
struct formula {
  const plan* planned;
  const node_code* code;
  const runtime_node* runtime_nodes;
};

/// A map, or what a fold folds.
struct traced_stage {
  const bound_stage* bound = nullptr;
  traced_shape shape;
  sequence<traced_operand> operands;
  sequence<number> constants;
};

/// The last stage of a pass, and what it stores to: its result, or its active outputs.
struct pass_end {
  const bound_stage& root;
  sequence<bound_operand> targets;
};

/// Where a kernel writes. It writes nothing if one of the `guards` found a wrong index.
struct sink {
  sequence<traced_operand> to;
  int verdicts = nowhere;
  sequence<number> guards;

  value is_allowed(builder& b) const {
    value ok = b.constant(dtype::boolean, 1);
    for (const number guard : guards) {
      ok = ok & equal(b.at(op::load, dtype::i32, verdicts, {guard(b)}), 0);
    }
    return ok;
  }

  void write(const coordinates& at, const sequence<value>& values) const {
    builder& b = *values[0].owner;
    b.name("store");
    b.when(is_allowed(b), [&] {
      for (int k = 0; k < to.count(); ++k) to[k].write(at, values[k]);
    });
  }
};

/// The value of each local stage, by its index.
using local_values = std::map<int, value>;

inline extents extents_of(const layout& x) { return {x.shape, x.rank}; }
inline extents extents_of(const bound_stage& s) { return {s.shape, s.rank}; }

class context : public bound_plan {
 public:
  context(std::shared_ptr<backend> on, std::string_view name, const formula& f, bool generic)
      : bound_plan{*f.planned, f.runtime_nodes},
        owner(std::move(on)),
        device(*owner),
        operation(name),
        code(f.code),
        is_generic(generic) {
    for (int n = 0; n < planned.nodes.size; ++n) {
      if (code[n].call != nullptr) functions_[n] = code[n].call(runtime_nodes[n].data);
    }
  }

  std::shared_ptr<backend> owner;
  backend& device;
  std::string_view operation;
  const node_code* code;
  /// Kernels take no advantage of sizes and layouts.
  bool is_generic;
  /// The places of this evaluation's checks among the device's verdicts.
  sequence<int> checks;

  const node_code& code_for(const bound_stage& s) const { return code[s.planned->node]; }

  /// Row-major elements, which last until the current pass has been given to the device.
  bound_operand fresh(dtype type, const extents& shape) {
    bound_operand x = own_operand(*this, type, space_.make<per_axis>(shape.sizes).begin(),
                                  shape.rank, allocate(shape.count() * bytes_of(type), current_));
    x.is_on_device = true;
    return x;
  }

  call begin(std::string_view name, const bound_stage& s) const {
    call c(device, operation, name);
    c.choose(reinterpret_cast<std::uintptr_t>(code));
    c.choose(reinterpret_cast<std::uintptr_t>(&planned));
    c.choose(s.index);
    for (const auto& [n, traced] : functions_) {
      c.choose(traced.steps.size());
      c.choose(traced.result);
      for (const instruction& step : traced.steps) {
        c.choose(static_cast<int>(step.what) << 8 | static_cast<int>(step.type));
        for (const int operand : step.operands) c.choose(operand);
        c.choose(step.immediate);
      }
    }
    return c;
  }

  /// The buffer of an operand that is in a device's memory, or null.
  static const memory* memory_of(const bound_operand& x) {
    if (x.origin == nullptr) return x.is_on_device ? static_cast<const memory*>(x.memory) : nullptr;
    return static_cast<const memory*>(x.origin->result);
  }

  /// Operands of one `identity` are known to have one buffer.
  traced_operand trace(call& c, const bound_operand& x, bool is_written = false,
                       int identity = nowhere) {
    if (c.choose(x.is_local())) {
      traced_operand local;
      local.local = c.choose(x.origin->index);
      return local;
    }
    if (c.choose(x.is_picked())) return trace_picker(c, x, identity);
    layout where = x;
    const memory* const buffer =
        x.origin == nullptr && !x.is_on_device ? upload(x, where) : memory_of(x);
    traced_operand result = c.trace(where, x.type);
    result.buffer = c.buffer(buffer == nullptr ? 0 : buffer->buffer, x.type, is_written, identity);
    return result;
  }

  /// Operand `k` of a stage, with leading axes up to `rank` if that is given.
  traced_operand trace_operand(call& c, const bound_stage& s, int k, int rank = 0) {
    bound_operand x = s.operands[k];
    const extents shape = extents_of(x).widened(rank);
    broadcast(x, shape.sizes.begin(), shape.rank);
    const planned_operand& planned_x = s.planned_operand_at(k);
    return trace(
        c, x, false,
        planned_x.stage == nowhere ? planned_x.node : planned.nodes.size + planned_x.stage);
  }

  traced_stage trace_stage(call& c, const bound_stage& s) {
    c.choose(s.index);
    c.choose(s.active);
    traced_stage traced{&s, trace_shape(c, s), {}, {}};
    for (int k = 0; k < s.operands.size; ++k) {
      const bool is_needed = (s.planned_operand_at(k).needed_by & s.active) != 0;
      traced.operands.add(is_needed ? trace_operand(c, s, k) : traced_operand{});
    }
    for (const int n : s.planned->constants.of(planned.constants)) {
      const bool is_scalar = planned.nodes[n].is(node_kind::scalar);
      traced.constants.add(is_scalar ? c.scalar(planned.nodes[n].type, runtime_nodes[n].data)
                                     : number{});
    }
    return traced;
  }

  traced_shape trace_shape(call& c, int n) const {
    return c.arguments({shape_of_node(n), rank_of_node(n)}, planned.nodes[n].shape.long_axes());
  }

  /// The axes that a stage loops over, which may be its destination's.
  traced_shape trace_shape(call& c, const bound_stage& s) const {
    const bool is_own = s.shape == shape_of_node(s.planned->looped);
    return is_own ? trace_shape(c, s.planned->looped) : c.arguments(extents_of(s));
  }

  /// A launch that writes one of several outputs waits until all have been prepared.
  sink trace_sink(call& c, const sequence<bound_operand>& targets, bool writes_outputs) {
    sink result;
    for (const bound_operand& target : targets) result.to.add(trace(c, target, true));
    if (c.choose(checks.size()) != 0)
      result.verdicts = c.buffer(device.verdicts(), dtype::i32, false);
    for (const int check : checks) result.guards.add(c.argument(check));
    if (writes_outputs && planned.outputs.size > 1) c.wait_in(waiting_);
    return result;
  }

  sink trace_sink(call& c, const pass_end& end) {
    return trace_sink(c, end.targets, end.root.has_outputs());
  }

  /// The values of a stage's active outputs, or else its one value, given those of its operands.
  sequence<value> compute(builder& b, const traced_stage& traced,
                          const sequence<value>& operands) const {
    const bound_stage& s = *traced.bound;
    const int first = s.planned->steps.first;
    sequence<value> values;
    for (int i = first; i < s.planned->steps.end(); ++i) {
      const bool is_needed = (planned.steps[i].needed_by & s.active) != 0 &&
                             (s.is(stage_kind::map) || i != s.planned->root);
      values.add(is_needed ? compute_step(b, traced, operands, values, i) : value{});
    }
    sequence<value> results;
    for (int k = 0; k < s.planned->outputs.count; ++k) {
      if (s.is_active(k))
        results.add(values[planned.outputs[s.planned->outputs.first + k].step - first]);
    }
    if (results.empty()) results.add(values[computed_step(planned, *s.planned) - first]);
    return results;
  }

  sequence<value> compute(const traced_stage& traced, const coordinates& at,
                          const local_values& locals) const {
    sequence<value> operands;
    at[0].owner->name("load");
    for (const traced_operand& x : traced.operands) {
      operands.add(x.local != nowhere ? locals.at(x.local)
                   : x.is_left_out()  ? value{}
                                      : x.read(at));
    }
    return compute(*at[0].owner, traced, operands);
  }

 protected:
  /// With no `last_reader`, it lasts to the end.
  const memory* allocate(index_t bytes, const bound_pass* last_reader) {
    return temporaries_.emplace_back(std::make_shared<memory>(owner, operation, bytes), last_reader)
        .first.get();
  }

  /// Gives back what no pass after the current one reads.
  void release() {
    if (!waiting_.empty()) return;
    std::erase_if(temporaries_,
                  [&](const auto& t) { return t.second != nullptr && t.second <= current_; });
  }

  stack_workspace space_;
  const bound_pass* current_ = nullptr;
  sequence<launch> waiting_;

 private:
  /// A table on the host travels with the evaluation.
  const memory* upload(const bound_operand& x, layout& where) {
    const auto bytes = static_cast<index_t>(x.high - x.low);
    const index_t before =
        bytes == 0 ? 0 : static_cast<index_t>(reinterpret_cast<std::uintptr_t>(x.memory) - x.low);
    where.offset += before / x.bytes;
    const memory*& copy = tables_[{x.low, x.high}];
    if (copy == nullptr) {
      copy = allocate(bytes, nullptr);
      if (bytes > 0) device.write(copy->buffer, static_cast<const char*>(x.memory) - before, bytes);
    }
    return copy;
  }

  traced_operand trace_picker(call& c, const bound_operand& x, int identity) {
    const bound_stage& from = *x.origin;
    traced_operand result = c.trace(x, x.type);
    if (c.choose(from.index) == nowhere) {
      result.shape = c.arguments(extents_of(from));
      result.parts.add(trace(c, from.operands[0], false, identity));
      return result;
    }
    result.picker = code_for(from);
    result.shape = trace_shape(c, from);
    index_t end = 0;
    for (int k = 0; k < from.operands.size; ++k) {
      result.parts.add(trace_operand(c, from, k));
      if (k > 0 && result.picker.kind != role::concat) continue;
      end += from.operands[k].shape[result.picker.axis];
      result.limits.add(c.argument(end));
    }
    return result;
  }

  value compute_step(builder& b, const traced_stage& traced, const sequence<value>& operands,
                     const sequence<value>& earlier, int i) const {
    const planned_stage& stage = *traced.bound->planned;
    const planned_step& step = planned.steps[i];
    const graph_node& n = planned.nodes[step.node];
    if (step.kind == step_kind::load) return operands[step.entry - stage.operands.first];
    if (step.kind == step_kind::constant) {
      return call::scalar(b, n.type, traced.constants[step.entry - stage.constants.first]);
    }
    sequence<value> inputs;
    for (const int input : step.inputs.of(planned.inputs))
      inputs.add(earlier[input - stage.steps.first]);
    b.name(n.facts.name);
    const auto apply = code[step.node].apply;
    return splice(apply != nullptr ? apply() : functions_.at(step.node), inputs);
  }

  std::map<int, fragment> functions_;
  std::map<std::pair<std::uintptr_t, std::uintptr_t>, const memory*> tables_;
  sequence<std::pair<shared_memory, const bound_pass*>> temporaries_;
};

/// What follows a producer: a map, which the producer calls for each of its elements, or nothing.
class epilogue {
 public:
  /// If the pass ends with the producer, its elements are stored as they are.
  epilogue(context& ctx, call& c, const bound_stage& producer, const pass_end& end)
      : ctx_(ctx), producer_(producer), is_plain_(c.choose(&end.root == &producer)) {
    if (!is_plain_) root_ = ctx.trace_stage(c, end.root);
    out_ = ctx.trace_sink(c, end);
  }

  void operator()(const coordinates& at, value x) const {
    if (is_plain_) return out_.write(at, {x});
    coordinates in_root = origin_in(*x.owner);
    const axis_map& outer = producer_.planned->outer;
    for (int axis = 0; axis < max_rank; ++axis) {
      if (outer[axis] != no_axis) in_root[outer[axis]] = at[axis];
    }
    out_.write(in_root, ctx_.compute(root_, in_root, {{producer_.index, x}}));
  }

 private:
  const context& ctx_;
  const bound_stage& producer_;
  bool is_plain_;
  traced_stage root_;
  sink out_;
};

}  // namespace weft::detail::accel
