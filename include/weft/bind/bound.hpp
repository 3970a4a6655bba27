// A plan with the sizes and the memory of one evaluation, on any device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/bind/views.hpp>
#include <weft/plan/plan.hpp>

namespace weft::detail {

struct bound_stage;
struct bound_pass;

/// A device derives from this to keep what it has made for the plan.
struct bound_plan {
  const plan& planned;
  /// One for each node.
  const runtime_node* runtime_nodes;

  const index_t* shape_of_node(int n) const { return runtime_nodes[n].shape; }
  int rank_of_node(int n) const { return planned.nodes[n].shape.rank; }
};

/// Elements that a stage reads or writes. Its axes are the stage's, unless that is a producer or a
/// picker. An axis of size 1 has stride 0, so broadcasting needs no further work.
struct bound_operand : layout {
  const bound_plan* context = nullptr;
  /// Where offsets count from: an address, or on a GPU a buffer.
  const void* memory = nullptr;
  /// Otherwise, the stage whose result this is. The offsets in a picker are row-major positions.
  bound_stage* origin = nullptr;
  /// The bytes that the caller's elements span: addresses, or places in the buffer. A new
  /// destination spans none, since nothing can overlap it.
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
  bool is_on_device = false;
  /// It holds the values of the `hoistable_term` that it is the first operand of.
  bool is_hoisted = false;
  dtype type = dtype::f32;
  /// The size of an element. It is 0 for an output that is left out.
  index_t bytes = 0;
  /// Set if its offset moves from slab to slab: by how much, for one step along each of their axes.
  const per_axis* drift = nullptr;

  /// Whether they start at one element, and will in every slab.
  bool has_memory_of(const bound_operand& other) const {
    return memory == other.memory && origin == other.origin && offset == other.offset &&
           type == other.type &&
           (drift == nullptr || std::memcmp(drift, other.drift, sizeof *drift) == 0);
  }

  bool is_picked() const;
  bool is_local() const;
};

struct bound_stage {
  const bound_plan* context = nullptr;
  const planned_stage* planned = nullptr;
  /// Its entry in `plan::stages`, or `nowhere` for one that the binder has added.
  int index = nowhere;
  /// The axes that it loops over.
  int rank = 0;
  const index_t* shape = nullptr;
  table<bound_operand> operands;
  /// Those of its outputs that have its shape. The others are left to `variant`, a stage like it.
  output_set active = 1;
  bound_stage* variant = nullptr;
  /// Whether it stays in blocks. It may have to be stored after all.
  bool is_local = false;
  /// The last pass that reads it, or null if it is not needed.
  const bound_pass* last_reader = nullptr;
  /// The caller's memory for its result, on the axes that it loops over, if that is wanted whole.
  const bound_operand* kept = nullptr;
  /// What the device keeps for it: the memory of a row-major result, or a picker.
  const void* result = nullptr;
  /// For a stage that a device has added, that device's code.
  const void* added_code = nullptr;
  /// For a piece that a device has cut from a stage, that stage.
  bound_stage* whole = nullptr;

  bool is(stage_kind kind) const { return planned->kind == kind; }
  bool has_outputs() const { return planned->outputs.count > 0; }
  bool is_active(int output) const { return (active >> output & 1U) != 0; }
  const graph_node& node() const { return context->planned.nodes[planned->node]; }
  bool finds_index() const { return is(stage_kind::fold) && node().facts.finds_index; }
  bool is_sample() const { return is(stage_kind::fold) && node().facts.is_sample; }
  const index_t* result_shape() const { return context->shape_of_node(planned->node); }

  const planned_operand& planned_operand_at(int k) const {
    return context->planned.operands[planned->operands.first + k];
  }

  /// The operation object of its node.
  template <class Op>
  const Op& op() const {
    return *static_cast<const Op*>(context->runtime_nodes[planned->node].data);
  }
};

inline bool bound_operand::is_picked() const {
  return origin != nullptr && origin->is(stage_kind::picker);
}

inline bool bound_operand::is_local() const { return origin != nullptr && origin->is_local; }

/// The stages of a planned pass that run together: all that are needed, or else one.
struct bound_pass {
  const planned_pass* planned = nullptr;
  table<bound_stage* const> stages;

  bound_stage& root() const { return *stages.back(); }
};

/// Where the caller wants an output, whose shape broadcasts to this one.
struct destination {
  const void* memory;
  const index_t* shape;
  /// Null for row-major ones.
  const index_t* strides;
  int rank;
  dtype type;
  bool is_on_device = false;
  /// Nothing else can see it yet.
  bool is_new = false;
  index_t offset = 0;
};

/// How an output reaches its destination.
enum class route : std::uint8_t {
  direct,
  /// Each element of the destination is also read, by the work that writes it.
  in_place,
  /// It is copied there once all else is done.
  through_temporary,
};

struct bound_output {
  /// The destination, on its own axes.
  bound_operand dest;
  /// Null if the destination has no elements.
  bound_stage* writer = nullptr;
  /// What the writer stores to, on its axes: the destination, or a temporary.
  bound_operand target;
  route way = route::direct;
  /// Two of the destination's indices may be one element, so they must be written in order.
  bool is_tangled = false;
};

}  // namespace weft::detail
