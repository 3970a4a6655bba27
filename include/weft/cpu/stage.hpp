// What the CPU adds to a bound plan: its code, and ways to read an operand.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include <weft/bind/bound.hpp>
#include <weft/cpu/copy.hpp>
#include <weft/cpu/tile.hpp>
#include <weft/runtime/workspace.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class producer;
struct producer_request;

/// Elements that are picked on demand, and are addressed as if they lay in row-major order.
class picker {
 public:
  /// Writes a box of elements, whose first has the position `at`.
  virtual void fetch(index_t at, const box& elements, std::byte* out) const = 0;

  /// Where the first element of a box lies, if all of it is evenly spaced in memory, or else null.
  /// The `from` of its sides then step through that memory.
  virtual const std::byte* lend(index_t /*at*/, box& /*elements*/) const { return nullptr; }

  /// About how many elements apart in memory are two positions that differ by `step`.
  virtual index_t distance(index_t step) const { return magnitude(step); }

  /// Whether two steps between positions go along one run of its operands, so that their loops
  /// are as well one.
  virtual bool are_in_line(index_t /*outer*/, index_t /*inner*/) const { return false; }

  /// Throws unless every position can be fetched. Runs before the reading pass writes anything.
  virtual void check() const {}

 protected:
  picker() = default;
  picker(const picker&) = default;
  picker& operator=(const picker&) = default;
  ~picker() = default;
};

struct hoistable_code;

/// Elements in memory, of which `first` has index 0 on every axis.
struct small_operand : layout {
  const std::byte* first = nullptr;
};

/// Writes all of a small result in row-major order, unless it returns false. It throws nothing.
using small_function = bool (*)(table<const small_operand> operands, const layout& result,
                                std::byte* out);

/// The functions that were compiled for a stage. A map with none is a plain copy.
struct stage_code {
  tile_function map = nullptr;
  tile_function fold_rows = nullptr;
  tile_function fold_columns = nullptr;
  /// For a fold, and for a product whose depth may be cut into slabs.
  merge_function merge = nullptr;
  /// For a fold whose partial results are not yet its results.
  finish_function finish = nullptr;

  producer& (*make_producer)(workspace&, const bound_stage&, const producer_request&) = nullptr;
  const picker& (*make_picker)(workspace&, const bound_stage&) = nullptr;
  /// For small_pass.hpp. It may be null.
  small_function small_result = nullptr;

  table<const hoistable_code> hoistable{};

  /// For the first of so many siblings. It may be null.
  sweeps_function fold_siblings = nullptr;
  int siblings = 0;

  /// For the last stage of a row chain. It may be null.
  chain_function chain = nullptr;
  chained_stages chained{};

  /// For a map: its `riders_of`, and what runs their tiles and then its own. That may be null.
  std::uint32_t riders = 0;
  sweeps_function with_riders = nullptr;
};

/// A `hoistable_term` as a map of its own, which has the operands and constants of its stage.
struct hoistable_code {
  stage_code code;
  /// Those that it reads.
  stretch operands;
  dtype type;
  int cost;

  double cycles_per_element() const {
    return 0.6 * cost * bytes_of(lane_type(type)) / native::register_bytes;
  }
};

/// The parts of the engine that only some plans use. Defined in engine_parts.hpp.
struct engine_parts;

/// A set of those parts. The low five bits ask for copies of elements of 1 to 16 bytes.
using part_set = unsigned;
inline constexpr part_set reshape_part = 32, producer_part = 64, fold_part = 128, slab_part = 256,
                          concat_part = 512, all_parts = 1023;

/// A plan with its code, for certain types of destination.
struct plan_code {
  const plan* planned;
  /// One for each stage.
  const stage_code* stages;
  const engine_parts* parts;
  /// Every leaf is a `fixed`, so temporaries are small and go on the stack.
  bool is_fixed;
};

struct cpu_plan : bound_plan {
  const plan_code& code;
  /// For elements of 1, 2, 4, 8 and 16 bytes.
  const copy_function* copiers;
  /// One for each of `plan::constants`.
  const constant* constants;
};

/// Entry `i` of `plan::constants`, as a tile function takes it.
inline constant cell_for(const plan& p, const runtime_node* runtime_nodes, int i) {
  const graph_node& n = p.nodes[p.constants[i]];
  const void* state = runtime_nodes[p.constants[i]].data;
  if (!n.is(node_kind::scalar) || n.state_bytes > size_of<constant>) return cell_of(state);
  const auto as = [state](auto bits) {
    std::memcpy(&bits, state, sizeof bits);
    return cell_of(bits);
  };
  if (n.state_bytes >= 4) return n.state_bytes == 4 ? as(std::uint32_t{}) : as(std::uint64_t{});
  return n.state_bytes == 2 ? as(std::uint16_t{}) : as(std::uint8_t{});
}

inline const cpu_plan& on_cpu(const bound_plan* context) {
  return *static_cast<const cpu_plan*>(context);
}

inline const stage_code& code_of(const bound_stage& s) {
  static constexpr stage_code none;
  if (s.index != nowhere) return on_cpu(s.context).code.stages[s.index];
  return s.added_code != nullptr ? *static_cast<const stage_code*>(s.added_code) : none;
}

/// Whether the partial results of a stage have a second plane.
inline bool keeps_pairs(const bound_stage& s) {
  return s.finds_index() || code_of(s).finish != nullptr;
}

inline const constant* constants_of(const bound_stage& s) {
  return on_cpu(s.context).constants + s.planned->constants.first;
}

inline copy_function copier_for(const bound_plan* context, index_t bytes) {
  return on_cpu(context).copiers[std::countr_zero(static_cast<unsigned>(bytes))];
}

inline copy_function copier_of(const bound_operand& x) { return copier_for(x.context, x.bytes); }

/// Null unless `x.is_picked()`.
inline const picker* picker_of(const bound_operand& x) {
  return x.is_picked() ? static_cast<const picker*>(x.origin->result) : nullptr;
}

/// About how many elements apart in memory a `stride` of `x` leads.
inline index_t distance_of(const bound_operand& x, index_t stride) {
  return x.is_picked() && stride != 0 ? picker_of(x)->distance(stride) : magnitude(stride);
}

/// Where the element at offset `at` lies, unless `x.is_picked()`.
inline std::byte* address_of(const bound_operand& x, index_t at) {
  const void* first = x.origin != nullptr ? x.origin->result : x.memory;
  return static_cast<std::byte*>(const_cast<void*>(first)) + at * x.bytes;
}

/// Copies a box of elements, whose first has the offset `at`.
inline void read_box(const bound_operand& x, index_t at, const box& elements, std::byte* to) {
  if (x.is_picked()) return picker_of(x)->fetch(at, elements, to);
  copier_of(x)(address_of(x, at), to, elements);
}

inline void read_run(const bound_operand& x, index_t at, index_t step, index_t count,
                     std::byte* to) {
  read_box(x, at, box({count, step, 1}), to);
}

}  // namespace WEFT_ISA

/// How the CPU runs a producer or a picker, given its operation, the type of its result and the
/// stored types of its operands. `make` has the signature that `stage_code` asks for. It may
/// also have a `small_function` named `small_result`.
template <class Isa, class Op, class T, class... Operands>
struct cpu_implementation;

}  // namespace weft::detail
