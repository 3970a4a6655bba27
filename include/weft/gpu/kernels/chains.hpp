// Kernels in which each thread works alone: elementwise chains, copies, and writes by index.
#pragma once

#include <weft/gpu/kernels/context.hpp>
#include <weft/gpu/kernels/team.hpp>
#include <weft/ops/folds.hpp>

namespace weft::detail::accel {

inline bool has_aligned_vectors(const bound_operand& x) {
  if (context::memory_of(x) == nullptr || x.bytes != 4 || x.offset % 4 != 0) return false;
  for (int axis = 0; axis < x.rank - 1; ++axis) {
    if (x.strides[axis] % 4 != 0) return false;
  }
  return x.rank > 0 && x.strides[x.rank - 1] == 1;
}

/// Four copies of a costly formula would gain nothing, since it does not wait for memory.
inline bool suits_fours(const context& ctx, const pass_end& end) {
  if (ctx.is_generic || !ctx.device.target.has_vector_access || end.root.planned->cost > 64)
    return false;
  for (const bound_operand& to : end.targets) {
    if (!has_aligned_vectors(to)) return false;
  }
  return end.root.shape[end.root.rank - 1] % 4 == 0;
}

/// A thread takes one element or, where rows are made of vectors, four.
inline void run_chain(context& ctx, const pass_end& end) {
  const bound_stage& s = end.root;
  call c = ctx.begin("chain", s);
  traced_stage stage = ctx.trace_stage(c, s);
  const sink out = ctx.trace_sink(c, end);
  const int last = s.rank - 1;
  const bool in_fours = c.choose(suits_fours(ctx, end));
  for (int k = 0; k < stage.operands.count() && in_fours; ++k) {
    stage.operands[k].is_vector = c.choose(has_aligned_vectors(s.operands[k]));
  }
  c.run_each(extents_of(s).count() / (in_fours ? 4 : 1), 0, [&](builder& b, value i) {
    const coordinates first = stage.shape.locate(i * (in_fours ? 4 : 1));
    if (!in_fours) return out.write(first, ctx.compute(stage, first, {}));
    list<sequence<value>, 4> lanes;
    for (const traced_operand& x : stage.operands) {
      const value four =
          x.is_vector ? b.at(op::load4, x.type, x.buffer, {x.position(first) >> 2}) : value{};
      for (int lane = 0; lane < 4; ++lane) {
        coordinates at = first;
        at[last] = at[last] + lane;
        lanes[lane].add(x.is_vector       ? b.at(op::extract, x.type, lane, {four})
                        : x.is_left_out() ? value{}
                                          : x.read(at));
      }
    }
    b.when(out.is_allowed(b), [&] {
      for (sequence<value>& lane : lanes) lane = ctx.compute(b, stage, lane);
      for (int k = 0; k < out.to.count(); ++k) {
        const traced_operand& to = out.to[k];
        const auto result = [&](int lane) { return convert(to.type, lanes[lane][k]); };
        b.at(op::store4, to.type, to.buffer,
             {to.position(first) >> 2, result(0), result(1), result(2), result(3)});
      }
    });
  });
}

/// Copies an output to its destination. Both have one shape.
inline void run_copy(context& ctx, const bound_operand& from, const bound_operand& to) {
  call c(ctx.device, ctx.operation, "copy");
  const traced_shape shape = c.arguments(extents_of(to));
  const traced_operand source = ctx.trace(c, from);
  const sink out = ctx.trace_sink(c, {to}, true);
  c.run_each(to.count(), 0, [&](builder& /*b*/, value i) {
    out.write(shape.locate(i), {source.read(shape.locate(i))});
  });
}

/// Records a verdict on the indices, which later kernels of the evaluation obey.
inline void run_check(context& ctx, call& c, const traced_operand& indices, const extents& shape,
                      std::string_view operation, const node_code& rule, index_t size) {
  const traced_shape all = c.arguments(shape);
  const int verdicts = c.buffer(ctx.device.verdicts(), dtype::i32, true);
  const int check = ctx.device.checks.add(operation, rule.axis, size);
  const number slot = c.argument(check);
  const number low = c.argument(rule.allows_negative ? -size : 0);
  const number high = c.argument(size);
  c.run_each(shape.count(), 0, [&](builder& b, value i) {
    value index = at_most(indices.read(all.locate(i)), 0x7FFFFFFE);
    if (is_signed_integer(index.type())) index = at_least(index, -0x7FFFFFFF);
    index = convert(dtype::i32, index);
    b.when((index < low(b)) | (index >= high(b)), [&] {
      store_element(verdicts, dtype::i32, slot(b), select(index < 0, index, index + 1));
    });
  });
  ctx.checks.add(check);
}

/// Index `k`, counted from the front of an axis of this size.
inline value target_at(const traced_operand& indices, value k, value size) {
  const value index = convert(dtype::i32, indices.read({{k}}));
  return select(index < 0, index + size, index);
}

/// For each index below `extent` that the list holds, where it first occurs.
inline bound_operand first_occurrences(context& ctx, const bound_operand& indices, index_t extent) {
  bound_operand firsts = ctx.fresh(dtype::i32, {&extent, 1});
  call c(ctx.device, ctx.operation, "find_repeats");
  const number size = c.argument(extent);
  const number length = c.argument(indices.shape[0]);
  const traced_operand targets = ctx.trace(c, indices);
  const traced_operand out = ctx.trace(c, firsts, true);
  c.run_each(1, indices.shape[0] + 1, [&](builder& b, value /*thread*/) {
    b.loop(b.whole(0), length(b), 1, [&](value done) {
      const value k = length(b) - 1 - done;
      const value target = target_at(targets, k, size(b));
      b.when((target >= 0) & (target < size(b)), [&] { out.write({{target}}, k); });
    });
  });
  return firsts;
}

/// `index_copy` and `index_add`. One thread goes through all the indices in order, for one element
/// of a slice, so repeated indices give the same result as on the CPU. Values that are wider than
/// `to` keep each unrounded sum in the place of its first term. Long sums of `float` do so too, and
/// also carry their rounding errors.
inline void run_scatter(context& ctx, const bound_operand& to, int axis,
                        const bound_operand& indices, const bound_operand& values, bool adds) {
  call checker(ctx.device, ctx.operation, "check_indices");
  run_check(ctx, checker, ctx.trace(checker, indices), extents_of(indices), ctx.operation,
            {role::take, axis, true}, to.shape[axis]);
  const bool is_long =
      adds && values.type == dtype::f32 && values.shape[axis] > built_tuning.most_additions;
  const bool keeps_sums = is_long || values.type != to.type;
  const bound_operand errors =
      is_long ? ctx.fresh(values.type, extents_of(values)) : bound_operand{};
  const bound_operand firsts =
      keeps_sums ? first_occurrences(ctx, indices, to.shape[axis]) : bound_operand{};
  call c(ctx.device, ctx.operation, adds ? "index_add" : "index_copy");
  const axis_set others = ~axis_bit(c.choose(axis));
  const traced_shape shape = c.arguments(extents_of(values));
  const number size = c.argument(to.shape[axis]);
  const traced_operand targets = ctx.trace(c, indices);
  const traced_operand source = ctx.trace(c, values, c.choose(keeps_sums));
  const traced_operand first_of = keeps_sums ? ctx.trace(c, firsts) : traced_operand{};
  const traced_operand error_of = c.choose(is_long) ? ctx.trace(c, errors, true) : traced_operand{};
  const sink out = ctx.trace_sink(c, {to}, false);
  c.run_each(extents_of(to).count(others), values.shape[axis] + 1, [&](builder& b, value i) {
    coordinates at = shape.locate(i, others);
    b.when(out.is_allowed(b), [&] {
      b.loop(b.whole(0), shape.sizes[axis](b), 1, [&](value k) {
        at[axis] = k;
        const value x = source.read(at);
        coordinates of_sum = at;
        at[axis] = target_at(targets, k, size(b));
        if (!adds) return out.to[0].write(at, x);
        const dtype lanes = lane_type(values.type);
        const value start = convert(lanes, out.to[0].read(at));
        if (!keeps_sums) return out.to[0].write(at, start + convert(lanes, x));
        of_sum[axis] = first_of.read({{at[axis]}});
        const value is_first = equal(of_sum[axis], k);
        const value before = select(is_first, start, source.read(of_sum));
        value sum = before + x;
        if (is_long) {
          const value error = select(is_first, b.whole(0, lanes), error_of.read(of_sum));
          const carried_sum next = carried_sum{before, error}.plus(x);
          error_of.write(of_sum, next.error);
          sum = next.sum;
        }
        source.write(of_sum, sum);
        out.to[0].write(at, sum);
      });
    });
  });
}

}  // namespace weft::detail::accel
