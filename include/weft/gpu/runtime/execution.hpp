// Runs a plan on a device: checks indices, owns the temporaries, and keeps overlap harmless.
#pragma once

#include <memory>
#include <mutex>

#include <weft/gpu/kernels/chains.hpp>
#include <weft/gpu/kernels/producers.hpp>
#include <weft/gpu/kernels/rows.hpp>
#include <weft/gpu/runtime/recorder.hpp>

namespace weft::detail::accel {

class execution : public context {
 public:
  using context::context;

  /// Gives the work to the device, without submitting it.
  void run(const place& dest) {
    if (dest.shape.count() == 0 && !is_generic) return;
    device.reserve_checks(steps.stages.size + 1);
    const int last = steps.kernels.size - 1;
    for (int k = 0, checked = 0; k <= last; ++k) {
      const planned_kernel& planned = steps.kernels[k];
      for (; checked < planned.stages.first; ++checked) check_indices(steps.order[checked]);
      if (k == last) return write_result(planned, dest);
      const place to = fresh(steps.stages[planned.root].type, result_shape(planned.root));
      run_kernel(planned, to);
      results[planned.root] = to.buffer;
      release_before(k + 1);
    }
  }

 private:
  void check_indices(int s) {
    if (steps.stages[s].kind != stage_kind::source || !code_for(s).is_checked) return;
    const int n = steps.stages[s].node;
    call c = begin("check_indices", s);
    run_check(*this, c, bind_operand(c, s, 1), shape_at(operand_of(steps.nodes, n, 1)),
              node_of(s).facts.name, code_for(s),
              shape_at(operand_of(steps.nodes, n, 0))[code_for(s).axis]);
  }

  bool reads(int s, int stored) const {
    for (const planned_operand& x : steps.stages[s].operands.of(steps.operands)) {
      if (x.stage == stored) return true;
      const bool is_source = x.stage != nowhere && steps.stages[x.stage].kind == stage_kind::source;
      if (is_source && reads(x.stage, stored)) return true;
    }
    return false;
  }

  /// Returns the temporaries that no kernel from `k` on reads.
  void release_before(int k) {
    for (int stored = 0; stored < steps.stages.size; ++stored) {
      bool is_needed = false;
      for (int s = 0; s < steps.stages.size && results[stored] != nullptr; ++s) {
        const int kernel = steps.stages[s].kernel;
        if (kernel == nowhere || position_of(kernel) >= k) is_needed |= reads(s, stored);
      }
      if (!is_needed) results[stored].reset();
    }
  }

  /// When a stage's kernel runs.
  int position_of(int kernel) const {
    int k = 0;
    while (steps.stages[steps.kernels[k].root].kernel != kernel) ++k;
    return k;
  }

  void run_kernel(const planned_kernel& planned, const place& to) {
    if (to.shape.count() == 0 && !is_generic) return;
    const int root = planned.root;
    const int first = steps.order[planned.stages.first];
    if (steps.stages[first].kind != stage_kind::producer) {
      if (planned.stages.count == 1 && steps.stages[root].kind == stage_kind::map) {
        return run_chain(*this, root, to);
      }
      return row_kernel(*this, planned).run(to);
    }
    auto product = as_library_product(*this, first);
    // A size of 1 that is broadcast leaves the producer without an element for each result.
    if (!product && (is_generic || result_shape(first).count() == to.shape.count())) {
      return run_producer(*this, first, root, to);
    }
    const place sums = first == root ? to : fresh(steps.stages[first].type, result_shape(first));
    if (product) {
      product->c = sums.buffer->buffer;
      device.multiply(*product);
      ++device.stats.library_products;
    } else {
      run_producer(*this, first, first, sums);
    }
    if (first == root) return;
    results[first] = sums.buffer;
    run_chain(*this, root, to);
  }

  /// Whether stage `s` reads the buffer of `to`, other than at the very elements that it writes.
  bool is_harmed(int s, const place& to, bool is_in_step) {
    for (int k = 0; k < steps.stages[s].operands.count; ++k) {
      place x = operand(s, k);
      const bool is_direct = x.inner == nullptr;
      while (x.inner != nullptr) x = place(*x.inner);
      if (x.stage != nowhere && x.buffer == nullptr && is_harmed(x.stage, to, false)) return true;
      if (x.buffer != to.buffer) continue;
      if (!is_in_step || !is_direct) return true;
      x.widen(to.shape.rank);
      if (x.offset != to.offset ||
          !std::equal(x.strides.begin(), x.strides.begin() + x.shape.rank, to.strides.begin())) {
        return true;
      }
    }
    return false;
  }

  void write_result(const planned_kernel& planned, const place& dest) {
    const extents shape = result_shape(0);
    const bool has_rows =
        planned.stages.count > 1 &&
        steps.stages[steps.order[planned.stages.first]].kind != stage_kind::producer;
    place direct = dest;
    if (shape.count() == dest.shape.count() && try_reshape(direct, shape) &&
        !is_harmed(0, direct, !has_rows)) {
      return run_kernel(planned, direct);
    }
    const place result = fresh(dest.type, shape);
    run_kernel(planned, result);
    // The result may have been computed under the shape that it had before a `reshape`.
    run_copy(*this, row_major_place(dest.type, shape_at(steps.nodes.size - 1), result.buffer),
             dest);
  }
};

/// The one device on which the operands lie, and `dest` if that is given.
inline std::shared_ptr<backend> device_of(std::string_view operation, const formula& f,
                                          const shared_memory& dest = {}) {
  std::shared_ptr<backend> found = dest == nullptr ? nullptr : dest->owner;
  for (int n = 0; n < f.steps->nodes.size; ++n) {
    if (!f.steps->nodes[n].facts.is_on_device) continue;
    const shared_memory& leaf = *static_cast<const shared_memory*>(f.arguments[n].data);
    if (leaf == nullptr) {
      fail<device_error>(operation, {"an operand is on no device: it is default or moved from"});
    }
    if (found != nullptr && leaf->owner != found) {
      fail<device_error>(operation, {"the tensors are on different devices: ", found->name, " and ",
                                     leaf->owner->name});
    }
    found = leaf->owner;
  }
  if (found == nullptr) fail<device_error>(operation, {"the destination is on no device"});
  return found;
}

inline void execute(std::string_view operation, const formula& f, const place& dest) {
  const std::shared_ptr<backend> device = device_of(operation, f, dest.buffer);
  if (dest.buffer == nullptr && dest.shape.count() != 0) {
    fail<device_error>(operation, {"the destination is on no device"});
  }
  const std::lock_guard lock(device->mutex);
  execution(device, operation, f, false).run(dest);
  device->submit();
}

/// The indices and the values are evaluated first, so they may overlap `dest`. If it `adds`,
/// the values and their sums have the type `addend`.
inline void update_by_index(std::string_view operation, const place& dest, int axis,
                            const formula& indices, const formula& values, bool adds,
                            dtype addend) {
  const std::shared_ptr<backend> device = device_of(operation, indices, dest.buffer);
  device_of(operation, values, dest.buffer);
  if (dest.buffer == nullptr) fail<device_error>(operation, {"the destination is on no device"});
  const std::lock_guard lock(device->mutex);
  device->reserve_checks(indices.steps->stages.size + values.steps->stages.size + 2);
  execution first(device, operation, indices, false);
  execution second(device, operation, values, false);
  const place targets =
      first.fresh(indices.steps->nodes.back().type, first.shape_at(indices.steps->nodes.size - 1));
  extents shape = dest.shape;
  shape.sizes[axis] = targets.shape[0];
  const extents given = second.shape_at(values.steps->nodes.size - 1);
  check_broadcasts_to(operation, given.sizes.begin(), given.rank, shape.sizes.begin(), shape.rank);
  const place slices = second.fresh(adds ? addend : dest.type, shape);
  first.run(targets);
  second.checks = first.checks;
  second.run(slices);
  run_scatter(second, dest, axis, targets, slices, adds);
  device->submit();
}

inline std::string describe_launches(const formula& f) {
  const std::shared_ptr<backend> real = device_of("explain", f);
  const std::lock_guard lock(real->mutex);
  const auto device = std::make_shared<recorder>(real->target, real.get());
  execution run(device, "explain", f, false);
  run.run(run.fresh(f.steps->nodes.back().type, run.shape_at(f.steps->nodes.size - 1)));
  return join({"on ", real->name, "\n", device->launches});
}

/// The kernels of a plan, in the order in which they run. They serve every shape and layout.
inline sequence<kernel> generate(std::string_view operation, const formula& f,
                                 const gpu::target& on) {
  const auto device = std::make_shared<recorder>(on);
  execution run(device, operation, f, true);
  run.run(run.fresh(f.steps->nodes.back().type, run.shape_at(f.steps->nodes.size - 1)));
  for (int k = 0; k < device->kept.count(); ++k) device->kept[k].name += "_" + std::to_string(k);
  return std::move(device->kept);
}

}  // namespace weft::detail::accel
