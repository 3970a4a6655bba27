// A plan with the sizes and buffers of one evaluation, and its stages as a kernel knows them.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include <weft/eval/bind.hpp>
#include <weft/gpu/kernels/call.hpp>

namespace weft::detail::accel {

/// A traced plan with the run-time part of its tree. A device leaf's data is its `shared_memory`.
struct formula {
  const plan* steps;
  const node_code* code;
  const argument* arguments;
};

inline place viewed(place x, const axis_map& targets, const index_t* starts, const index_t* steps,
                    const extents& shape) {
  const per_axis before = std::exchange(x.strides, {});
  for (int axis = 0; axis < x.shape.rank; ++axis) {
    x.offset += starts[axis] * before[axis];
    if (targets[axis] != no_axis) x.strides[targets[axis]] += steps[axis] * before[axis];
  }
  x.shape = shape;
  x.settle();
  return x;
}

/// Changes nothing unless strides can express the new shape.
inline bool try_reshape(place& x, const extents& shape) {
  if (shape.count() != 0 &&
      !restride(x.strides, x.shape.sizes.begin(), x.shape.rank, shape.sizes.begin(), shape.rank)) {
    return false;
  }
  x.shape = shape;
  x.settle();
  return true;
}

/// A map, or what a fold folds.
struct bound_stage {
  int index = 0;
  space shape;
  sequence<access> operands;
  sequence<number> constants;
};

/// Where a kernel writes. It writes nothing if one of the `guards` found a wrong index.
struct sink {
  access to;
  int verdicts = nowhere;
  sequence<number> guards;

  value is_allowed(builder& b) const {
    value ok = b.constant(dtype::boolean, 1);
    for (const number guard : guards) {
      ok = ok & equal(b.at(op::load, dtype::i32, verdicts, {guard(b)}), 0);
    }
    return ok;
  }

  void write(const coordinates& at, value x) const {
    x.owner->name("store");
    x.owner->when(is_allowed(*x.owner), [&] { to.write(at, x); });
  }
};

class context {
 public:
  context(std::shared_ptr<backend> on, std::string_view name, const formula& f, bool generic)
      : owner(std::move(on)),
        device(*owner),
        operation(name),
        steps(*f.steps),
        code(f.code),
        arguments(f.arguments),
        is_generic(generic) {
    results.fill(steps.stages.size, {});
    for (int n = 0; n < steps.nodes.size; ++n) {
      if (code[n].call != nullptr) functions_[n] = code[n].call(arguments[n].data);
    }
  }

  std::shared_ptr<backend> owner;
  backend& device;
  std::string_view operation;
  const plan& steps;
  const node_code* code;
  const argument* arguments;
  /// Kernels take no advantage of sizes and layouts.
  bool is_generic;
  /// Of the stages that have been stored.
  sequence<shared_memory> results;
  /// The places of this evaluation's checks among the device's verdicts.
  sequence<int> checks;

  extents shape_at(int n) const { return {arguments[n].shape, steps.nodes[n].shape.rank}; }
  const graph_node& node_of(int s) const { return steps.nodes[steps.stages[s].node]; }
  const node_code& code_for(int s) const { return code[steps.stages[s].node]; }
  extents result_shape(int s) const { return shape_at(steps.stages[s].node); }

  template <class Op>
  const Op& op_of(int s) const {
    return *static_cast<const Op*>(arguments[steps.stages[s].node].data);
  }

  place fresh(dtype type, const extents& shape) const {
    return row_major_place(
        type, shape, std::make_shared<memory>(owner, operation, shape.count() * bytes_of(type)));
  }

  call begin(std::string_view name, int s) const {
    call c(device, operation, name);
    c.choose(reinterpret_cast<std::uintptr_t>(code));
    c.choose(reinterpret_cast<std::uintptr_t>(&steps));
    c.choose(s);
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

  /// Operand `k` of stage `s`, through its views.
  place operand(int s, int k) {
    const planned_operand& planned = steps.operands[steps.stages[s].operands.first + k];
    place x = planned.stage == nowhere
                  ? leaf(planned.node)
                  : row_major_place(planned.type, shape_at(planned.node), results[planned.stage]);
    x.stage = planned.stage;
    for (int v = planned.view; v != nowhere; v = steps.views[v].outer) {
      const int n = steps.views[v].node;
      x.widen(steps.nodes[operand_of(steps.nodes, n, 0)].shape.rank);
      x.shape = shape_at(operand_of(steps.nodes, n, 0));
      if (steps.nodes[n].is(node_kind::view)) {
        x = viewed(x, steps.nodes[n].facts.targets, static_cast<const index_t*>(arguments[n].data),
                   arguments[n].strides, shape_at(n));
      } else if (is_generic || !try_reshape(x, shape_at(n))) {
        const auto inner = std::make_shared<place>(x);
        x = row_major_place(x.type, shape_at(n));
        x.inner = inner;
      }
    }
    return x;
  }

  /// With leading axes up to `rank`, if that is given.
  access bind_operand(call& c, int s, int k, int rank = 0) {
    place x = operand(s, k);
    if (rank > x.shape.rank) x.widen(rank);
    const planned_operand& planned = steps.operands[steps.stages[s].operands.first + k];
    return bind(c, x, planned.stage == nowhere ? planned.node : steps.nodes.size + planned.stage);
  }

  bound_stage bind_stage(call& c, int s) {
    const planned_stage& stage = steps.stages[s];
    bound_stage bound{s, bind_shape(c, stage.space), {}, {}};
    const table<const planned_operand> planned = stage.operands.of(steps.operands);
    for (int k = 0; k < planned.size; ++k) {
      // A value that a formula shares is bound once, so that its loads merge.
      int twin = 0;
      while (planned[twin].node != planned[k].node || planned[twin].view != planned[k].view ||
             planned[twin].stage != planned[k].stage) {
        ++twin;
      }
      bound.operands.add(twin < k ? bound.operands[twin] : bind_operand(c, s, k, bound.shape.rank));
    }
    for (const int n : stage.constants.of(steps.constants)) {
      const bool is_scalar = steps.nodes[n].is(node_kind::scalar);
      bound.constants.add(is_scalar ? c.scalar(steps.nodes[n].type, arguments[n].data) : number{});
    }
    return bound;
  }

  space bind_shape(call& c, int n) const {
    return c.arguments(shape_at(n), steps.nodes[n].shape.long_axes());
  }

  sink bind_sink(call& c, const place& to) const {
    sink result{c.bind(to, true), nowhere, {}};
    if (c.choose(checks.size()) != 0)
      result.verdicts = c.buffer(device.verdicts(), dtype::i32, false);
    for (const int check : checks) result.guards.add(c.argument(check));
    return result;
  }

  /// The stage's value, given those of its operands.
  value compute(builder& b, const bound_stage& bound, const sequence<value>& operands) const {
    const planned_stage& stage = steps.stages[bound.index];
    const int top = stage.kind == stage_kind::map ? stage.root : child_step(steps, stage.root, 0);
    return compute(b, bound, operands, top);
  }

  /// `locals` has the value of each local stage.
  value compute(const bound_stage& bound, const coordinates& at,
                const std::map<int, value>& locals) const {
    sequence<value> operands;
    at[0].owner->name("load");
    for (const access& x : bound.operands) {
      operands.add(x.local != nowhere ? locals.at(x.local) : x.read(at));
    }
    return compute(*at[0].owner, bound, operands);
  }

 private:
  place leaf(int n) {
    place x = row_major_place(steps.nodes[n].type, shape_at(n));
    if (steps.nodes[n].facts.is_on_device) {
      x.buffer = *static_cast<const shared_memory*>(arguments[n].data);
      if (x.buffer == nullptr) x.buffer = fresh(x.type, x.shape).buffer;
      return x;
    }
    // A table on the host travels with the evaluation.
    index_t span = x.shape.count() == 0 ? 0 : 1;
    for (int axis = 0; axis < x.shape.rank && span > 0; ++axis) {
      x.strides[axis] = arguments[n].strides[axis];
      span += (x.shape[axis] - 1) * magnitude(x.strides[axis]);
      x.offset += (x.shape[axis] - 1) * greater(-x.strides[axis], 0);
    }
    x.settle();
    shared_memory& copy = tables_[n];
    if (copy == nullptr) {
      const index_t bytes = bytes_of(x.type);
      copy = std::make_shared<memory>(owner, operation, span * bytes);
      if (span > 0) {
        device.write(copy->buffer, static_cast<const char*>(arguments[n].data) - x.offset * bytes,
                     span * bytes);
      }
    }
    x.buffer = copy;
    return x;
  }

  access bind(call& c, const place& x, int identity) {
    const bool is_source = x.stage != nowhere && steps.stages[x.stage].kind == stage_kind::source;
    if (c.choose(x.buffer == nullptr && x.inner == nullptr && !is_source)) {
      access local;
      local.local = x.stage;
      return local;
    }
    access result = c.bind(x, false, identity);
    if (c.choose(x.inner != nullptr)) {
      result.shape = c.arguments(x.inner->shape);
      result.parts.add(bind(c, *x.inner, identity));
    } else if (is_source) {
      result.source = code_for(x.stage);
      result.shape = bind_shape(c, steps.stages[x.stage].node);
      index_t end = 0;
      for (int k = 0; k < node_of(x.stage).arity; ++k) {
        result.parts.add(bind_operand(c, x.stage, k));
        if (k > 0 && result.source.kind != role::concat) continue;
        end += shape_at(operand_of(steps.nodes, steps.stages[x.stage].node, k))[result.source.axis];
        result.limits.add(c.argument(end));
      }
    }
    return result;
  }

  value compute(builder& b, const bound_stage& bound, const sequence<value>& operands,
                int i) const {
    const planned_stage& stage = steps.stages[bound.index];
    const planned_step& step = steps.steps[i];
    const graph_node& n = steps.nodes[step.node];
    if (step.kind == step_kind::load) return operands[step.operands.first - stage.operands.first];
    if (step.kind == step_kind::constant) {
      return call::scalar(b, n.type, bound.constants[step.constants.first - stage.constants.first]);
    }
    sequence<value> inputs;
    for (int child = step.first_child; child != nowhere; child = steps.steps[child].next_sibling) {
      inputs.add(compute(b, bound, operands, child));
    }
    b.name(n.facts.name);
    const auto apply = code[step.node].apply;
    return splice(apply != nullptr ? apply() : functions_.at(step.node), inputs);
  }

  std::map<int, fragment> functions_;
  std::map<int, shared_memory> tables_;
};

/// What follows a producer: a map, which the producer calls for each of its elements, or nothing.
class epilogue {
 public:
  /// If `root` is the producer, its elements are stored as they are.
  epilogue(context& ctx, call& c, int producer, int root, const place& to)
      : ctx_(ctx), producer_(producer), is_plain_(c.choose(root) == producer) {
    if (!is_plain_) root_ = ctx.bind_stage(c, root);
    out_ = ctx.bind_sink(c, to);
  }

  void operator()(const coordinates& at, value x) const {
    if (is_plain_) return out_.write(at, x);
    coordinates in_root = origin_in(*x.owner);
    const axis_map& outer = ctx_.steps.stages[producer_].outer;
    for (int axis = 0; axis < max_rank; ++axis) {
      if (outer[axis] != no_axis) in_root[outer[axis]] = at[axis];
    }
    out_.write(in_root, ctx_.compute(root_, in_root, {{producer_, x}}));
  }

 private:
  const context& ctx_;
  int producer_;
  bool is_plain_;
  bound_stage root_;
  sink out_;
};

}  // namespace weft::detail::accel
