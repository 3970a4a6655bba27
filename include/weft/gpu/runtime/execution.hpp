// Runs a plan on a device: checks indices, and launches each pass.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include <weft/gpu/kernels/chains.hpp>
#include <weft/gpu/kernels/producers.hpp>
#include <weft/gpu/kernels/rows.hpp>
#include <weft/gpu/runtime/recorder.hpp>

namespace weft::detail::accel {

/// A GPU has no slabs: each pass of a kernel is launched by itself.
class execution : public context {
 public:
  using context::context;

  /// Gives the work to the device, without submitting it. `dests` has one for each output.
  void run(const destination* dests, note_function note = {}) {
    const binding bound(space_, *this, operation, dests, note, is_generic);
    device.reserve_checks(planned.stages.size + 1);
    int checked = 0;
    for (const bound_pass& pass : bound.passes) {
      current_ = &pass;
      for (; checked < pass.planned->stages.first; ++checked)
        check_indices(bound.stage(planned.order[checked]));
      run_pass(bound, pass);
      release();
    }
    current_ = nullptr;
    for (const bound_output& output : bound.outputs) {
      if (output.way == route::through_temporary)
        run_copy(*this, bound.spread(output), output.dest);
    }
    for (const launch& waiting : waiting_) waiting.start(device);
  }

  /// Runs into new memory.
  void run_alone(note_function note = {}) {
    sequence<destination> dests;
    dests.fill(planned.outputs.size, {});
    for (const planned_output& output : planned.outputs) {
      const int n = output.node;
      dests[output.position] =
          destination_of(fresh(planned.nodes[n].type, {shape_of_node(n), rank_of_node(n)}));
    }
    run(dests.data(), note);
  }

  /// `x` is `fresh`.
  static destination destination_of(const bound_operand& x) {
    return {x.memory, x.shape, nullptr, x.rank, x.type, true, true};
  }

 private:
  void check_indices(const bound_stage& s) {
    if (s.last_reader == nullptr || !s.is(stage_kind::picker) || !code_for(s).is_checked) return;
    call c = begin("check_indices", s);
    run_check(*this, c, trace_operand(c, s, 1), extents_of(s.operands[1]), s.node().facts.name,
              code_for(s), s.operands[0].shape[code_for(s).axis]);
  }

  pass_end stored(bound_stage& s, const bound_pass* last_reader) {
    s.result = allocate(count_of(s.result_shape(), s.node().shape.rank) * bytes_of(s.planned->type),
                        last_reader);
    bound_operand target =
        own_operand(*this, s.planned->type, s.result_shape(), s.node().shape.rank, s.result);
    target.is_on_device = true;
    return {s, {target}};
  }

  /// The threads of a row kernel do not keep in step, so it cannot work in place.
  pass_end outputs(const binding& bound, const bound_stage& root, bool has_rows) {
    pass_end end{root, {}};
    for (bound_output& output : bound.outputs_of(root)) {
      if (output.writer != &root) continue;
      if (has_rows && output.way == route::in_place) bound.reroute(output, overlap_note);
      if (output.way == route::through_temporary) {
        output.target.memory = allocate(output.target.count() * output.target.bytes, nullptr);
      }
      end.targets.add(output.target);
    }
    return end;
  }

  void run_pass(const binding& bound, const bound_pass& pass) {
    bound_stage& root = pass.root();
    bound_stage& first = *pass.stages[0];
    const bool has_rows =
        !first.is(stage_kind::producer) && (pass.stages.size > 1 || root.is(stage_kind::fold));
    const pass_end end =
        root.has_outputs() ? outputs(bound, root, has_rows) : stored(root, root.last_reader);
    if (end.targets[0].count() == 0 && !is_generic) return;
    if (has_rows) return row_kernel(*this, pass).run(end);
    if (!first.is(stage_kind::producer)) return run_chain(*this, end);
    auto product = as_library_product(*this, first);
    if (!product) return code_for(first).produce(*this, first, end);
    // The library has no epilogue.
    if (&first != &root) stored(first, &pass);
    first.is_local = false;
    product->c = static_cast<const memory*>(first.result)->buffer;
    device.multiply(*product);
    ++device.stats.library_products;
    if (&first != &root) run_chain(*this, end);
  }
};

/// The one device on which the operands and the destinations lie.
inline std::shared_ptr<backend> device_of(std::string_view operation, const formula& f,
                                          table<const destination> dests = {}) {
  std::shared_ptr<backend> found;
  const auto add = [&](const void* buffer) {
    const std::shared_ptr<backend>& owner = static_cast<const memory*>(buffer)->owner;
    if (found != nullptr && owner != found) {
      fail<device_error>(
          operation, {"the tensors are on different devices: ", found->name, " and ", owner->name});
    }
    found = owner;
  };
  for (const destination& dest : dests) {
    if (dest.memory != nullptr) add(dest.memory);
  }
  for (int n = 0; n < f.planned->nodes.size; ++n) {
    if (!f.planned->nodes[n].facts.is_on_device) continue;
    if (f.runtime_nodes[n].data == nullptr) {
      fail<device_error>(operation, {"an operand is on no device: it is default or moved from"});
    }
    add(f.runtime_nodes[n].data);
  }
  bool is_missing = found == nullptr;
  for (const destination& dest : dests) {
    is_missing |= dest.memory == nullptr && count_of(dest.shape, dest.rank) != 0;
  }
  if (is_missing) fail<device_error>(operation, {"the destination is on no device"});
  return found;
}

/// `dests` has one for each output.
inline void execute(std::string_view operation, const formula& f, const destination* dests) {
  const std::shared_ptr<backend> device = device_of(operation, f, {dests, f.planned->outputs.size});
  const std::lock_guard lock(device->mutex);
  execution(device, operation, f, false).run(dests);
  device->submit();
}

/// The indices and the values are evaluated first, so they may overlap `dest`. If it `adds`,
/// the values and their sums have the type `addend`.
inline void update_by_index(std::string_view operation, const destination& dest, int axis,
                            const formula& indices, const formula& values, bool adds,
                            dtype addend) {
  const std::shared_ptr<backend> device = device_of(operation, indices, {&dest, 1});
  device_of(operation, values, {&dest, 1});
  if (dest.memory == nullptr) fail<device_error>(operation, {"the destination is on no device"});
  const std::lock_guard lock(device->mutex);
  device->reserve_checks(indices.planned->stages.size + values.planned->stages.size + 2);
  execution first(device, operation, indices, false);
  execution second(device, operation, values, false);
  const int list = indices.planned->outputs[0].node;
  const bound_operand targets =
      first.fresh(indices.planned->nodes[list].type, {first.shape_of_node(list), 1});
  extents shape{dest.shape, dest.rank};
  shape.sizes[axis] = targets.shape[0];
  const int given = values.planned->outputs[0].node;
  check_broadcasts_to(operation, second.shape_of_node(given), second.rank_of_node(given),
                      shape.sizes.begin(), shape.rank);
  const bound_operand slices = second.fresh(adds ? addend : dest.type, shape);
  const destination results[] = {execution::destination_of(targets),
                                 execution::destination_of(slices)};
  first.run(&results[0]);
  second.checks = first.checks;
  second.run(&results[1]);
  bound_operand to;
  bind_memory(to, second, dest);
  run_scatter(second, to, axis, targets, slices, adds);
  device->submit();
}

inline std::string describe_launches(const formula& f) {
  const std::shared_ptr<backend> real = device_of("explain", f);
  const std::lock_guard lock(real->mutex);
  const auto device = std::make_shared<recorder>(real->target, real.get());
  std::string notes;
  execution(device, "explain", f, false).run_alone([&](std::string_view choice) {
    append(notes, {"note: ", choice, "\n"});
  });
  for (const planned_pass& pass : f.planned->passes) {
    if (!pass.has_slabs || f.planned->passes.size == 1) continue;
    notes += "note: passes that are one kernel on a CPU are launched one by one\n";
    break;
  }
  return join({"on ", real->name, "\n", device->launches, notes});
}

/// The kernels of a plan, in the order in which they run. They serve every shape and layout.
inline sequence<kernel> generate(std::string_view operation, const formula& f,
                                 const gpu::target& on) {
  const auto device = std::make_shared<recorder>(on);
  execution(device, operation, f, true).run_alone();
  for (int k = 0; k < device->kept.count(); ++k) device->kept[k].name += "_" + std::to_string(k);
  return std::move(device->kept);
}

}  // namespace weft::detail::accel
