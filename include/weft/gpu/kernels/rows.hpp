// Reductions and row chains. A team of threads takes one index of the kernel's outer axes, a *row*,
// through every stage. Each local stage has one value for that row, which stays in a register.
#pragma once

#include <map>

#include <weft/gpu/kernels/stages.hpp>
#include <weft/gpu/kernels/team.hpp>

namespace weft::detail::accel {

/// Folds `element(i)` for `i` from `first`, below `last`.
template <class Element>
partial fold_range(team& threads, const fold_code& fold, bool finds_index, value first, value last,
                   Element element) {
  builder& b = *first.owner;
  const auto combine = [&](partial x, partial y) -> partial {
    if (!finds_index) return {splice(fold.combine, {x.best, y.best}), {}};
    const value takes = splice(fold.combine, {y.best, x.best}) |
                        (~splice(fold.combine, {x.best, y.best}) & (y.index < x.index));
    return {select(takes, y.best, x.best), select(takes, y.index, x.index)};
  };
  first = first + threads.lane(b);
  if (fold.is_sum) {
    running_sum sum(b, fold.type);
    b.loop(first, last, threads.size, [&](value i) { sum.add(convert(fold.type, element(i))); });
    return threads.merge({sum.total(), {}}, combine);
  }
  const value best = b.variable(b.constant(fold.type, fold.start));
  const value index = finds_index ? b.variable(b.whole(max_count)) : value{};
  const auto current = [&] { return partial{b.get(best), finds_index ? b.get(index) : value{}}; };
  b.loop(first, last, threads.size, [&](value i) {
    const partial next = combine(current(), {convert(fold.type, element(i)), i});
    b.set(best, next.best);
    if (finds_index) b.set(index, next.index);
  });
  return threads.merge(current(), combine);
}

class row_kernel {
 public:
  row_kernel(context& ctx, const planned_kernel& planned)
      : ctx_(ctx),
        members_(planned.stages.of(ctx.steps.order)),
        root_(planned.root),
        outer_(image(stage(root_).outer)),
        rows_(ctx.result_shape(root_).count(outer_)) {}

  void run(const place& to) {
    for (const int s : members_) {
      if (is_worth_splitting(s)) split(s);
    }
    call c = ctx_.begin(members_.size > 1 ? "rows" : "reduce", root_);
    const space result = ctx_.bind_shape(c, stage(root_).node);
    sequence<member> bound;
    index_t longest = 0;
    for (const int s : members_) {
      member& m = bound[bound.add({})];
      m.stage.index = s;
      if (c.choose(partials_.contains(s))) {
        m.partials = c.bind(partials_[s]);
        m.segments = c.argument(partials_[s].shape[1]);
      } else {
        m.stage = ctx_.bind_stage(c, s);
      }
      longest = greater(longest, partials_.contains(s) ? partials_[s].shape[1] : length(s));
    }
    const sink out = ctx_.bind_sink(c, to);
    team threads = team::suited_to(c, rows_, longest, is_across(members_[0]), ctx_.is_generic);
    c.run(256, threads.groups(rows_), members_.size * threads.trips(longest), [&](builder& b) {
      // Spare teams repeat the last row, since they must reach every barrier.
      const value is_real_row = threads.row(b) < result.count(b, outer_);
      const value row = at_most(threads.row(b), result.count(b, outer_) - 1);
      const coordinates outer = result.locate(row, outer_);
      std::map<int, value> locals;
      for (const member& m : bound) {
        const int s = m.stage.index;
        const auto element = [&](value i) {
          return ctx_.compute(m.stage, position(m.stage, outer, i), locals);
        };
        if (stage(s).kind == stage_kind::fold) {
          locals[s] = folded(threads, m, row, element);
          if (s != root_) continue;
          b.when(is_real_row & equal(threads.lane(b), 0), [&] { out.write(outer, locals[s]); });
        } else if (s != root_) {
          locals[s] = element(b.whole(0));
        } else {
          b.when(is_real_row, [&] {
            b.loop(threads.lane(b), m.stage.shape.count(b, inner(s)), threads.size,
                   [&](value i) { out.write(position(m.stage, outer, i), element(i)); });
          });
        }
      }
    });
  }

 private:
  struct member {
    bound_stage stage;
    access partials;
    number segments;
  };

  const planned_stage& stage(int s) const { return ctx_.steps.stages[s]; }
  axis_set inner(int s) const { return ~domain(stage(s).outer); }
  /// How many elements of a row a stage reads.
  index_t length(int s) const {
    const index_t whole = ctx_.shape_at(stage(s).space).count(inner(s));
    return ctx_.node_of(s).facts.is_sample ? lesser(whole, folds::sample::size) : whole;
  }

  coordinates position(const bound_stage& bound, const coordinates& outer, value i) const {
    coordinates at = origin_in(*i.owner);
    for (int axis = 0; axis < bound.shape.rank; ++axis) {
      const std::int8_t target = stage(bound.index).outer[axis];
      if (target != no_axis) at[axis] = outer[target];
    }
    return bound.shape.locate(i, inner(bound.index), at);
  }

  template <class Element>
  value folded(team& threads, const member& m, value row, Element element) const {
    builder& b = *row.owner;
    const int s = m.stage.index;
    const graph_node& n = ctx_.node_of(s);
    const bool is_split = m.segments.word != nowhere;
    value count = is_split ? m.segments(b) : m.stage.shape.count(b, inner(s));
    if (n.facts.is_sample) count = at_most(count, folds::sample::size);
    const partial found = fold_range(
        threads, ctx_.code_for(s).fold(), n.facts.finds_index, b.whole(0), count, [&](value i) {
          const value x = is_split ? m.partials.read({{row, i}}) : element(i);
          b.name(n.facts.name);
          return x;
        });
    return convert(held_as(n.type), n.facts.finds_index ? found.index : found.best);
  }

  /// Whether the first operand's neighbouring elements belong to different rows.
  bool is_across(int s) const {
    if (stage(s).operands.count == 0 || partials_.contains(s)) return false;
    place x = ctx_.operand(s, 0);
    x.widen(ctx_.shape_at(stage(s).space).rank);
    for (int axis = 0; axis < x.shape.rank; ++axis) {
      if (magnitude(x.strides[axis]) == 1) return !contains(inner(s), axis);
    }
    return false;
  }

  /// A few long rows would leave most of a device idle.
  bool is_worth_splitting(int s) const {
    for (const planned_operand& x : stage(s).operands.of(ctx_.steps.operands)) {
      if (x.stage != nowhere && stage(x.stage).is_local) return false;
    }
    return !ctx_.is_generic && stage(s).kind == stage_kind::fold &&
           !ctx_.node_of(s).facts.finds_index && length(s) >= 4 * segment &&
           rows_ <= (is_across(s) ? 16384 : 512);
  }

  /// Folds the segments of each row in a launch of their own.
  void split(int s) {
    const fold_code& fold = ctx_.code_for(s).fold();
    const bool across = is_across(s) && rows_ >= 32;
    const index_t each = across ? segment / 8 : segment;
    const index_t sizes[] = {rows_, ceil_div(length(s), each)};
    const place to = ctx_.fresh(fold.type, {sizes, 2});
    call c = ctx_.begin("segments", s);
    const space result = ctx_.bind_shape(c, stage(root_).node);
    const bound_stage bound = ctx_.bind_stage(c, s);
    const access out = c.bind(to, true);
    const number total = c.argument(to.shape.count());
    const number step = c.argument(each);
    team threads = team::suited_to(c, rows_, each, across, false);
    c.run(256, threads.groups(to.shape.count()), threads.trips(each), [&](builder& b) {
      const value task = at_most(threads.row(b), total(b) - 1);
      const value row = task % result.count(b, outer_);
      const value part = task / result.count(b, outer_);
      const coordinates outer = result.locate(row, outer_);
      const value last = at_most((part + 1) * step(b), bound.shape.count(b, inner(s)));
      const partial found = fold_range(threads, fold, false, part * step(b), last, [&](value i) {
        return ctx_.compute(bound, position(bound, outer, i), {});
      });
      b.when((threads.row(b) < total(b)) & equal(threads.lane(b), 0), [&] {
        out.write({{row, part}}, found.best);
      });
    });
    partials_[s] = to;
  }

  static constexpr index_t segment = 4096;

  context& ctx_;
  table<const int> members_;
  int root_;
  axis_set outer_;
  index_t rows_;
  std::map<int, place> partials_;
};

}  // namespace weft::detail::accel
