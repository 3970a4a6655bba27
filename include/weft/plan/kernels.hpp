// Joins passes into kernels, which take one slab of their tensors through all their passes.
//
// A pass joins the kernel of its readers if each of them, as it goes along its first axis, moves on
// to new results of that pass. Passes with outputs join if they loop over as many axes.
#pragma once

#include <bit>
#include <utility>

#include <weft/plan/draft.hpp>
#include <weft/plan/reading.hpp>
#include <weft/plan/slab_axes.hpp>

namespace weft::detail {

class kernel_joiner {
 public:
  constexpr explicit kernel_joiner(draft& d)
      : d_(d), axes_(d), first_read_(d.stages.size, nowhere) {
    for (int s = 0; s < d.stages.size; ++s) {
      for (int k = 0; k < d.stages[s].operands.count; ++k) {
        const int from = d.operands[d.stages[s].operands.first + k].stage;
        if (from != nowhere) first_read_[from] = reads_.add({s, k, first_read_[from]});
      }
    }
    for (int p = d.passes.size - 1; p >= 0; --p) {
      if (!has_outputs(p)) try_to_join(p);
    }
    for (int p = d.passes.size - 1; p >= 0 && has_outputs(p); --p) join_outputs(p);
    make_kernels_consecutive();
  }

 private:
  /// Operand `k` of a stage. Those that read one stage form a list.
  struct read {
    int stage = 0;
    int k = 0;
    int next = nowhere;
  };

  constexpr bool has_outputs(int p) const { return d_.stages[d_.passes[p].root].outputs.count > 0; }

  constexpr const planned_operand& operand_at(const read& r) const {
    return d_.operands[d_.stages[r.stage].operands.first + r.k];
  }

  constexpr const static_shape& shape_read(const read& r) const {
    return d_.nodes[operand_of(d_.nodes, d_.stages[r.stage].node, r.k)].shape;
  }

  /// The producer that a pass starts with, or `nowhere`.
  constexpr int producer_of(int p) const {
    const planned_stage& first = d_.stages[d_.order[d_.passes[p].stages.first]];
    return first.kind == stage_kind::producer ? first.node : nowhere;
  }

  /// Whether a pass can compute a part of its results.
  constexpr bool can_be_cut(int p) const {
    return producer_of(p) == nowhere || d_.nodes[producer_of(p)].facts.is_product;
  }

  /// Whether a reader lets the result of pass `p` be computed as it is needed.
  constexpr joining allows(const read& r, int p) const {
    const planned_stage& reader = d_.stages[r.stage];
    const planned_operand& x = operand_at(r);
    if (reader.pass == nowhere || x.is_opaque || !can_be_cut(reader.pass)) return joining::never;
    if (reader.kind == stage_kind::producer) return allows_for_product(r, p);
    const axis_set loops = d_.nodes[reader.looped].shape.long_axes();
    const int first = std::countr_zero(loops);
    if (loops == 0 || !contains(image(x.axes), first)) return joining::never;
    const bool needs_all = d_.passes[reader.pass].is_chained && reader.outer[first] == no_axis;
    return needs_all ? joining::never : joining::always;
  }

  /// A product reads each element of one operand for every row or column of the other.
  constexpr joining allows_for_product(const read& r, int p) const {
    if (producer_of(p) != nowhere) return joining::never;
    const static_shape& result = d_.nodes[d_.stages[r.stage].node].shape;
    const static_shape& own = shape_read(r);
    index_t reads = result[result.rank - 1 - r.k];
    for (int back = 3; back <= result.rank && reads != dyn; ++back) {
      if (back <= own.rank && own[own.rank - back] != 1) continue;
      reads = result[result.rank - back] == dyn ? dyn : reads * result[result.rank - back];
    }
    if (reads == dyn) return joining::if_thin;
    return reads <= built_tuning.thin_product ? joining::always : joining::never;
  }

  constexpr void try_to_join(int p) {
    const int root = d_.passes[p].root;
    if (!can_be_cut(p) || is_hoisted(d_.nodes, d_.stages[root])) return;
    joining joins = joining::always;
    int kernel = nowhere;
    for (int r = first_read_[root]; r != nowhere; r = reads_[r].next) {
      const joining allowed = allows(reads_[r], p);
      if (allowed == joining::never) return;
      if (allowed == joining::if_thin) joins = allowed;
      const int own = d_.passes[d_.stages[reads_[r].stage].pass].kernel;
      if (kernel != nowhere && own != kernel && !(has_outputs(own) && has_outputs(kernel))) return;
      kernel = own;
    }
    d_.passes[p].joins = joins;
    for (int r = first_read_[root]; r != nowhere; r = reads_[r].next) {
      merge_kernels(p, d_.stages[reads_[r].stage].pass);
      connect(root, reads_[r]);
    }
  }

  /// Makes each axis of a stage's result one with the axis of the reader that walks it.
  constexpr void connect(int from, const read& r) {
    const planned_stage& reader = d_.stages[r.stage];
    const planned_stage& stage = d_.stages[from];
    for (int axis = 0; axis < max_rank; ++axis) {
      const int result =
          stage.kind == stage_kind::fold ? d_.nodes[stage.node].facts.targets[axis] : axis;
      if (!contains(d_.nodes[stage.looped].shape.long_axes(), axis) || result == no_axis) continue;
      int walker = operand_at(r).axes[result];
      if (walker == no_axis) continue;
      if (reader.kind == stage_kind::producer) {
        walker = product_axis(d_.nodes[reader.node].shape.rank, r.k, shape_read(r).rank, walker);
      }
      axes_.unite(from, axis, r.stage, walker);
    }
  }

  constexpr void merge_kernels(int a, int b) {
    const int x = d_.passes[a].kernel;
    const int y = d_.passes[b].kernel;
    const auto last = static_cast<int>(greater(x, y));
    d_.passes[a].has_slabs = d_.passes[b].has_slabs = true;
    d_.passes[a].kernel = last;
    if (x == y || (x == a && !has_outputs(a))) return;
    for (planned_pass& pass : d_.passes) {
      if (pass.kernel == x || pass.kernel == y) pass.kernel = last;
    }
  }

  constexpr axis_set loops_of(int s) const {
    return d_.nodes[d_.stages[s].looped].shape.long_axes();
  }

  /// The stage of a pass that loops over the most axes.
  constexpr int widest_of(int p) const {
    int widest = d_.passes[p].root;
    for (const int s : d_.passes[p].stages.of(d_.order)) {
      if (std::popcount(loops_of(s)) > std::popcount(loops_of(widest))) widest = s;
    }
    return widest;
  }

  /// Outputs that are evaluated together usually read the same tensors, so slabs let them share one
  /// trip through memory. That also holds for the folds of one pass.
  constexpr void join_outputs(int p) {
    planned_pass& pass = d_.passes[p];
    if (!can_be_cut(p)) return;
    pass.has_slabs |=
        d_.stages[pass.root].outputs.count > 1 && pass.stages.count > 2 && !pass.is_chained;
    if (d_.nodes.back().facts.shares_all) return join_readers(p);
    const int own = widest_of(p);
    for (int later = d_.passes.size - 1; later > p; --later) {
      const int other = widest_of(later);
      if (d_.passes[later].kernel == pass.kernel || !can_be_cut(later) ||
          std::popcount(loops_of(own)) != std::popcount(loops_of(other))) {
        continue;
      }
      merge_kernels(p, later);
      for (axis_set a = loops_of(own), b = loops_of(other); a != 0; a &= a - 1, b &= b - 1) {
        axes_.unite(own, std::countr_zero(a), other, std::countr_zero(b));
      }
    }
  }

  /// Where the graph shows what outputs share, they join only to read a whole tensor together. A
  /// product would lose more by being cut than that saves.
  constexpr void join_readers(int p) {
    for (int later = d_.passes.size - 1; later > p && producer_of(p) == nowhere; --later) {
      for (const int a : d_.passes[p].stages.of(d_.order)) {
        for (const int b : d_.passes[later].stages.of(d_.order)) {
          if (d_.passes[later].kernel != d_.passes[p].kernel && producer_of(later) == nowhere)
            join_if_alike(a, b);
        }
      }
    }
  }

  constexpr void join_if_alike(int a, int b) {
    const auto is_whole = [this](const planned_operand& x, int s) {
      return !x.is_opaque && image(x.axes) == loops_of(s) && loops_of(s) != 0;
    };
    for (const planned_operand& x : d_.stages[a].operands.of(d_.operands)) {
      for (const planned_operand& y : d_.stages[b].operands.of(d_.operands)) {
        if (x.node != y.node || !is_whole(x, a) || !is_whole(y, b)) continue;
        merge_kernels(d_.stages[a].pass, d_.stages[b].pass);
        for (int axis = 0; axis < max_rank; ++axis) {
          if (x.axes[axis] != no_axis && y.axes[axis] != no_axis)
            axes_.unite(a, x.axes[axis], b, y.axes[axis]);
        }
        return;
      }
    }
  }

  /// Moves each pass up to the last of its kernel. None outside the kernel reads it.
  constexpr void make_kernels_consecutive() {
    growing_table<planned_pass> passes;
    growing_table<int> order;
    for (int last = 0, done = 0; last < d_.passes.size; ++last) {
      for (; done < d_.passes[last].stages.first; ++done) order.add(d_.order[done]);  // pickers
      done = d_.passes[last].stages.end();
      if (d_.passes[last].kernel != last) continue;
      const int first = passes.size;
      if (d_.passes[last].has_slabs) axes_.number(last);
      for (int p = d_.passes[last].has_slabs ? 0 : last; p <= last; ++p) {
        if (d_.passes[p].kernel != last) continue;
        planned_pass pass = d_.passes[p];
        for (const int s : pass.stages.of(d_.order)) order.add(s);
        pass.stages.first = order.size - pass.stages.count;
        passes.add(pass);
      }
      for (int p = first; p < passes.size; ++p) passes[p].kernel = passes.size - 1;
    }
    for (int i = 0; i < order.size; ++i) d_.order[i] = order[i];
    for (int p = 0; p < passes.size; ++p) {
      d_.passes[p] = passes[p];
      for (const int s : passes[p].stages.of(d_.order)) d_.stages[s].pass = p;
    }
  }

  draft& d_;
  axis_unifier axes_;
  growing_table<read> reads_;
  growing_table<int> first_read_;
};

constexpr void join_kernels(draft& d) { [[maybe_unused]] const kernel_joiner done(d); }

}  // namespace weft::detail
