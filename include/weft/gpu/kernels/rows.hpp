// Reductions and row chains. A team of threads takes one index of the kernel's outer axes, a *row*,
// through every stage. Each local stage has one value for that row, which stays in a register.
#pragma once

#include <map>

#include <weft/gpu/kernels/context.hpp>
#include <weft/gpu/kernels/team.hpp>

namespace weft::detail::accel {

using element_function = function_ref<value(value index)>;

inline partial fold_from_largest(team& threads, const fold_code& fold, value first, value last,
                                 element_function element);

/// Folds `element(i)` for `i` from `first`, below `last`.
inline partial fold_range(team& threads, const fold_code& fold, bool finds_index, value first,
                          value last, element_function element) {
  builder& b = *first.owner;
  const auto combine = [&](partial x, partial y) -> partial {
    if (!finds_index) return {splice(fold.combine, {x.best, y.best}), {}};
    const value takes = splice(fold.combine, {y.best, x.best}) |
                        (~splice(fold.combine, {x.best, y.best}) & (y.index < x.index));
    return {select(takes, y.best, x.best), select(takes, y.index, x.index)};
  };
  if (fold.largest != nullptr) return fold_from_largest(threads, fold, first, last, element);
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

/// Goes through the elements twice: for the largest, and for the sum of terms measured from that.
inline partial fold_from_largest(team& threads, const fold_code& fold, value first, value last,
                                 element_function element) {
  const value largest = fold_range(threads, *fold.largest, false, first, last, element).best;
  const partial sum = fold_range(threads, *fold.sum, false, first, last, [&](value i) {
    return splice(fold.term, {convert(fold.type, element(i)), largest});
  });
  return {splice(fold.finish, {sum.best, largest}), {}};
}

class row_kernel {
 public:
  row_kernel(context& ctx, const bound_pass& pass)
      : ctx_(ctx),
        members_(pass.stages),
        root_(pass.root()),
        outer_(image(root_.planned->outer)),
        results_(root_.is(stage_kind::fold) ? extents(root_.result_shape(), root_.node().shape.rank)
                                            : extents_of(root_)),
        rows_(results_.count(outer_)) {}

  void run(const pass_end& end) {
    for (const bound_stage* s : members_) {
      if (is_worth_splitting(*s)) split(*s);
    }
    call c = ctx_.begin(members_.size > 1 ? "rows" : "reduce", root_);
    const traced_shape result = trace_results(c);
    sequence<member> traced;
    index_t longest = 0;
    for (const bound_stage* s : members_) {
      member& m = traced[traced.add({})];
      m.stage.bound = s;
      const bool is_split = c.choose(partials_.contains(c.choose(s->index)));
      if (is_split) {
        m.partials = ctx_.trace(c, partials_[s->index]);
        m.segments = c.argument(partials_[s->index].shape[1]);
      } else {
        m.stage = ctx_.trace_stage(c, *s);
      }
      longest = greater(longest, is_split ? partials_[s->index].shape[1] : length(*s));
    }
    const sink out = ctx_.trace_sink(c, end);
    team threads = team::suited_to(c, rows_, longest, is_across(*members_[0]), ctx_.is_generic);
    c.run(256, threads.groups(rows_), sweeps() * threads.trips(longest), [&](builder& b) {
      // Spare teams repeat the last row, since they must reach every barrier.
      const value is_real_row = threads.row(b) < result.count(b, outer_);
      const value row = at_most(threads.row(b), result.count(b, outer_) - 1);
      const coordinates outer = result.locate(row, outer_);
      local_values locals;
      for (const member& m : traced) {
        const bound_stage& s = *m.stage.bound;
        const auto values = [&](value i) {
          return ctx_.compute(m.stage, position(m.stage, outer, i), locals);
        };
        if (s.is(stage_kind::fold)) {
          locals[s.index] = folded(threads, m, row, [&](value i) { return values(i)[0]; });
          if (&s != &root_) continue;
          b.when(is_real_row & equal(threads.lane(b), 0),
                 [&] { out.write(outer, {locals[s.index]}); });
        } else if (&s != &root_) {
          locals[s.index] = values(b.whole(0))[0];
        } else {
          b.when(is_real_row, [&] {
            b.loop(threads.lane(b), m.stage.shape.count(b, inner(s)), threads.size,
                   [&](value i) { out.write(position(m.stage, outer, i), values(i)); });
          });
        }
      }
    });
  }

 private:
  struct member {
    traced_stage stage;
    traced_operand partials;
    number segments;
  };

  traced_shape trace_results(call& c) const {
    return c.arguments(results_, root_.node().shape.long_axes());
  }

  static axis_set inner(const bound_stage& s) { return ~domain(s.planned->outer); }
  /// How many elements of a row a stage reads.
  static index_t length(const bound_stage& s) {
    const index_t whole = extents_of(s).count(inner(s));
    return s.is_sample() ? lesser(whole, folds::sample::size) : whole;
  }

  index_t sweeps(const bound_stage& s) const {
    return s.is(stage_kind::fold) && ctx_.code_for(s).fold().largest != nullptr ? 2 : 1;
  }

  index_t sweeps() const {
    index_t total = 0;
    for (const bound_stage* s : members_) total += sweeps(*s);
    return total;
  }

  static coordinates position(const traced_stage& stage, const coordinates& outer, value i) {
    coordinates at = origin_in(*i.owner);
    for (int axis = 0; axis < stage.shape.rank; ++axis) {
      const std::int8_t target = stage.bound->planned->outer[axis];
      if (target != no_axis) at[axis] = outer[target];
    }
    return stage.shape.locate(i, inner(*stage.bound), at);
  }

  value folded(team& threads, const member& m, value row, element_function element) const {
    builder& b = *row.owner;
    const bound_stage& s = *m.stage.bound;
    const bool is_split = m.segments.word != nowhere;
    value count = is_split ? m.segments(b) : m.stage.shape.count(b, inner(s));
    if (s.is_sample()) count = at_most(count, folds::sample::size);
    const partial found = fold_range(
        threads, ctx_.code_for(s).fold(), s.finds_index(), b.whole(0), count, [&](value i) {
          const value x = is_split ? m.partials.read({{row, i}}) : element(i);
          b.name(s.node().facts.name);
          return x;
        });
    return convert(held_as(s.node().type), s.finds_index() ? found.index : found.best);
  }

  /// Whether the first operand's neighbouring elements belong to different rows.
  bool is_across(const bound_stage& s) const {
    if (s.operands.size == 0 || partials_.contains(s.index)) return false;
    for (int axis = 0; axis < s.rank; ++axis) {
      if (magnitude(s.operands[0].strides[axis]) == 1) return !contains(inner(s), axis);
    }
    return false;
  }

  /// A few long rows would leave most of a device idle.
  bool is_worth_splitting(const bound_stage& s) const {
    for (const bound_operand& x : s.operands) {
      if (x.is_local()) return false;
    }
    return !ctx_.is_generic && s.is(stage_kind::fold) && !s.finds_index() &&
           length(s) >= 4 * segment && rows_ <= (is_across(s) ? 16384 : 512);
  }

  /// Folds the segments of each row in a launch of their own.
  void split(const bound_stage& s) {
    const fold_code& fold = ctx_.code_for(s).fold();
    const bool across = is_across(s) && rows_ >= 32;
    const index_t each = across ? segment / 8 : segment;
    const index_t sizes[] = {rows_, ceil_div(length(s), each)};
    const bound_operand to = ctx_.fresh(fold.type, {sizes, 2});
    call c = ctx_.begin("segments", s);
    const traced_shape result = trace_results(c);
    const traced_stage stage = ctx_.trace_stage(c, s);
    const traced_operand out = ctx_.trace(c, to, true);
    const number total = c.argument(to.count());
    const number step = c.argument(each);
    team threads = team::suited_to(c, rows_, each, across, false);
    c.run(256, threads.groups(to.count()), sweeps(s) * threads.trips(each), [&](builder& b) {
      const value task = at_most(threads.row(b), total(b) - 1);
      const value row = task % result.count(b, outer_);
      const value part = task / result.count(b, outer_);
      const coordinates outer = result.locate(row, outer_);
      const value last = at_most((part + 1) * step(b), stage.shape.count(b, inner(s)));
      const partial found = fold_range(threads, fold, false, part * step(b), last, [&](value i) {
        return ctx_.compute(stage, position(stage, outer, i), {})[0];
      });
      b.when((threads.row(b) < total(b)) & equal(threads.lane(b), 0), [&] {
        out.write({{row, part}}, found.best);
      });
    });
    partials_[s.index] = to;
  }

  static constexpr index_t segment = 4096;

  context& ctx_;
  table<bound_stage* const> members_;
  const bound_stage& root_;
  axis_set outer_;
  extents results_;
  index_t rows_;
  /// By the index of the stage.
  std::map<int, bound_operand> partials_;
};

}  // namespace weft::detail::accel
