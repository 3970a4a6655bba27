// Chooses the size of a kernel's slabs. Nothing here depends on the number of threads, so that
// cannot change the order of a sum.
#pragma once

#include <bit>

#include <weft/cpu/compute.hpp>
#include <weft/cpu/product/packed_weights.hpp>
#include <weft/cpu/slab_members.hpp>
#include <weft/runtime/caches.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class slab_layout : public slab_members {
 public:
  WEFT_SETUP slab_layout(workspace& space, table<const bound_pass* const> passes,
                         function_ref<bool(const bound_stage&)> is_whole)
      : slab_members(space, passes, is_whole), sizes(extents) {
    bool has_outputs = false;
    bool serves_later_passes = false;
    for (const slab_member& m : all) {
      has_outputs |= m.stage->has_outputs();
      serves_later_passes |= !m.stage->has_outputs() && is_whole(*m.stage);
      has_large_product_ |= m.is_product() && is_large(*m.stage);
      shares_leaves_ |= m.stage->has_outputs() && m.stage->context->planned.outputs.size > 1;
      shares_leaves_ |= m.stage->kept != nullptr && !m.is_product() && !m.stage->is_local;
    }
    // Slabs that write outputs wait until the end, which is too late for a pass that reads a twin.
    if (has_outputs && serves_later_passes) uncut = ~0U;
    const double share =
        has_large_product_ ? tuning.product_slab_share_of_l2 : tuning.slab_share_of_l2;
    budget_ = share_of(caches().l2, share);
    if (bytes() <= budget_) return;
    const index_t rows = has_large_product_ ? tuning.product_slab_rows : tuning.slab_rows;
    shrink(rows);
    shrink(has_large_product_ ? ceil_div(rows, 4) : 1);
    // With fewer rows, a product would lose more than storing its result costs.
    if (has_large_product_ && handed_on() > 2 * budget_) cut = 0;
    arrange(cut);
  }

  /// The axes that are cut, and the size of a slab along them. The last one may be smaller.
  axis_set cut = 0;
  per_axis sizes;

  index_t slabs_at(int level) const {
    return ceil_div(extents[levels[level]], sizes[levels[level]]);
  }

  /// How many slabs the outermost `depth` levels make.
  index_t slabs_within(int depth) const {
    index_t count = 1;
    for (int level = 0; level < depth; ++level) count *= slabs_at(level);
    return count;
  }

  bool fits_cache() const { return handed_on() <= budget_; }

  /// Roughly, what all slabs cost one thread.
  double cycles() const {
    double total = 0;
    for (const slab_member& m : all) {
      const auto elements = static_cast<double>(count_of(m.stage->shape, m.stage->rank));
      const double each = m.is_product() ? static_cast<double>(m.extent(depth_axis)) / 2
                                         : vector_cycles(*m.stage->planned);
      total += elements * each / base_lanes;
    }
    return total;
  }

 private:
  static bool is_large(const bound_stage& product) {
    const index_t rows = count_of(product.shape, product.rank - 1);
    return lesser(rows, product.shape[product.rank - 1]) > built_tuning.thin_product;
  }

  static bool is_handed_on(const slab_member& m) {
    return (!m.is_whole || m.stage->kept != nullptr) && !m.stage->is_local;
  }

  /// The bytes that the passes of one slab leave for each other.
  index_t handed_on() const {
    index_t total = 0;
    for (const slab_member& m : all) {
      if (is_handed_on(m)) total += m.result_count(cut, sizes) * bytes_of(m.stage->planned->type);
    }
    return total;
  }

  /// The bytes of a slab's distinct leaves, as one stage reads them.
  index_t leaf_bytes(const slab_member& m) const {
    index_t total = 0;
    for (const bound_operand& x : m.stage->operands) {
      const bound_operand* first = m.stage->operands.begin();
      while (!first->has_memory_of(x)) ++first;
      if (first != &x || origin_of(x) != nowhere) continue;
      index_t bytes = x.bytes;
      for (int axis = 0; axis < x.rank; ++axis) {
        const int own = m.slab_axis(axis);
        if (x.strides[axis] != 0)
          bytes *= slab_member::is_in(cut, own) ? sizes[own] : x.shape[axis];
      }
      total += bytes;
    }
    return total;
  }

  /// What must stay in cache while a slab runs.
  WEFT_SETUP index_t bytes() const {
    index_t leaves = 0;
    for (const slab_member& m : all) {
      if (shares_leaves_ && !m.is_product()) leaves = greater(leaves, leaf_bytes(m));
    }
    return handed_on() + leaves;
  }

  /// The member whose rows and columns are a slab's: the largest that is handed on, or else the one
  /// that loops over the most.
  const slab_member& largest() const {
    const slab_member* found = all.begin();
    index_t most = -1;
    for (const slab_member& m : all) {
      const bool counts = is_handed_on(m) || shares_leaves_;
      const index_t count =
          counts_loops(m) ? count_of(m.stage->shape, m.stage->rank) : m.result_count(0, sizes);
      if (counts && count > most) {
        most = count;
        found = &m;
      }
    }
    return *found;
  }

  bool counts_loops(const slab_member& m) const { return shares_leaves_ && !m.is_product(); }

  /// How short an axis may get while the slab keeps `rows` rows, and a few vectors of columns.
  index_t least_along(int wanted, index_t rows) const {
    const slab_member& m = largest();
    index_t other_rows = 1;
    int last = no_axis;
    for (int axis = m.stage->rank - 1; axis >= 0; --axis) {
      if (m.extent(axis) == 1 || (m.result_axis(axis) == no_axis && !counts_loops(m))) continue;
      const int own = m.slab_axis(axis);
      if (last == no_axis) {
        if (own == wanted) return tuning.slab_columns;
        last = axis;
      } else if (own != wanted) {
        other_rows *= own != no_axis ? sizes[own] : m.extent(axis);
      }
    }
    return ceil_div(rows, other_rows);
  }

  /// Cuts one axis after another until a slab fits.
  WEFT_SETUP void shrink(index_t rows) {
    for (int axis = 0; axis < max_rank && bytes() > budget_; ++axis) {
      const index_t before = sizes[axis];
      const axis_set cut_before = cut;
      if (contains(uncut, axis) || before <= 1 || !arrange(cut | axis_bit(axis))) continue;
      const index_t now = bytes();
      cut |= axis_bit(axis);
      sizes[axis] = 1;
      // The bytes grow in step with the size. An axis that spares little is left whole.
      const index_t least = bytes();
      const index_t each = (now - least) / (before - 1);
      const index_t fitting =
          2 * least > now + each ? before : 1 + (budget_ - least) / greater(each, 1);
      sizes[axis] = lesser(before, even_size(axis, greater(fitting, least_along(axis, rows))));
      if (sizes[axis] == before) cut = cut_before;
    }
  }

  /// About `most`, in whole vectors or panels, and such that the last slab is nearly as large.
  index_t even_size(int axis, index_t most) const {
    const index_t panel = packed_panel_cols;
    const index_t unit = contains(in_panels, axis) || most >= 2 * panel ? panel
                         : most >= 16                                   ? 16
                                                                        : 1;
    const index_t slabs = ceil_div(extents[axis], greater(most / unit, 1) * unit);
    return round_up(ceil_div(extents[axis], slabs), unit);
  }

  index_t budget_ = 0;
  bool has_large_product_ = false;
  /// It has several outputs, which likely read the same tensors.
  bool shares_leaves_ = false;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
