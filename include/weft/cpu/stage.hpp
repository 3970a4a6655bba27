// A planned stage, bound to the memory and the sizes of one evaluation.
#pragma once

#include <cstring>

#include <weft/cpu/copy.hpp>
#include <weft/cpu/tile.hpp>
#include <weft/cpu/workspace.hpp>
#include <weft/plan/plan.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

struct stage;
class producer;
struct producer_request;

/// Elements that are picked on demand, and are addressed as if they lay in row-major order.
class source {
 public:
  /// Writes `count` elements, from position `at` in steps of `step`, one after another.
  virtual void fetch(index_t at, index_t step, index_t count, std::byte* out) const = 0;

  /// Throws unless every position can be fetched. Runs before the reading kernel writes anything.
  virtual void check() const {}

 protected:
  source() = default;
  source(const source&) = default;
  source& operator=(const source&) = default;
  ~source() = default;
};

/// Elements addressed by an offset and one stride for each axis of the stage that uses them. An
/// axis of size 1 has stride 0, so broadcasting needs no further work.
struct operand {
  /// A leaf's or the destination's memory.
  std::byte* data = nullptr;
  /// Otherwise, the stage whose result this is.
  stage* origin = nullptr;
  /// If set, offsets are positions in this.
  const source* picked = nullptr;
  index_t offset = 0;
  per_axis strides{};
  /// The bytes that a leaf spans.
  const std::byte* low = nullptr;
  const std::byte* high = nullptr;
  dtype type = dtype::f32;
  index_t bytes = 0;
  copy_function copy = nullptr;

  std::byte* address(index_t at) const;

  /// Copies the block that starts at offset `at` into rows that are `to_down` elements apart.
  void read(index_t at, index_t down, index_t across, std::byte* to, index_t to_down, index_t rows,
            index_t cols) const {
    if (picked == nullptr) {
      copy({address(at), down, across}, {to, to_down, 1}, rows, cols);
    } else if (down == cols * across && to_down == cols) {
      picked->fetch(at, across, rows * cols, to);
    } else {
      for (index_t r = 0; r < rows; ++r) {
        picked->fetch(at + r * down, across, cols, to + r * to_down * bytes);
      }
    }
  }

  void read_run(index_t at, index_t step, index_t count, std::byte* to) const {
    read(at, 0, step, to, 0, 1, count);
  }

  index_t offset_of(const per_axis& index, int rank) const {
    index_t at = offset;
    for (int axis = 0; axis < rank; ++axis) at += index[axis] * strides[axis];
    return at;
  }

  bool has_memory_of(const operand& other) const {
    return data == other.data && origin == other.origin && picked == other.picked &&
           offset == other.offset && type == other.type;
  }
};

/// The functions that were compiled for a stage. A map with none is a plain copy.
struct stage_code {
  tile_function map = nullptr;
  tile_function fold_rows = nullptr;
  tile_function fold_columns = nullptr;
  merge_function merge = nullptr;

  producer& (*make_producer)(workspace&, const stage&, const producer_request&) = nullptr;
  const source& (*make_source)(workspace&, const stage&) = nullptr;
};

/// The plan of one evaluation, with what is known only at run time.
struct bound_plan {
  const plan& steps;
  const argument* arguments;

  /// Whether two stretches of `plan::constants`, of equal form, hold the same values.
  bool same_constants(stretch a, stretch b) const {
    for (int i = 0; i < a.count; ++i) {
      const int x = steps.constants[a.first + i];
      const int y = steps.constants[b.first + i];
      const int size = steps.nodes[x].state_bytes;
      if (x == y || size == 0) continue;
      if (size < 0 ||
          std::memcmp(arguments[x].data, arguments[y].data, static_cast<std::size_t>(size)) != 0) {
        return false;
      }
    }
    return true;
  }
};

struct stage {
  const bound_plan* context = nullptr;
  const planned_stage* planned = nullptr;
  const stage_code* code = nullptr;
  /// The axes that it loops over.
  const index_t* shape = nullptr;
  int rank = 0;
  axis_map outer{};
  table<operand> operands;
  const constant* constants = nullptr;
  /// Whether it stays in blocks. It may have to be stored after all.
  bool is_local = false;
  /// Where a stored result lies, in row-major order, while it is needed.
  std::byte* result = nullptr;
  const source* picker = nullptr;

  bool is(stage_kind kind) const { return planned->kind == kind; }
  const graph_node& node() const { return context->steps.nodes[planned->node]; }
  bool finds_index() const { return is(stage_kind::fold) && node().facts.finds_index; }
  bool is_sample() const { return is(stage_kind::fold) && node().facts.is_sample; }
  const index_t* result_shape() const { return context->arguments[planned->node].shape; }

  /// The operation object of its node.
  template <class Op>
  const Op& op() const {
    return *static_cast<const Op*>(context->arguments[planned->node].data);
  }

  /// The shape and the rank of operand `k` of a producer or a source, to which its strides belong.
  const index_t* operand_shape(int k) const { return context->arguments[operand_node(k)].shape; }
  int operand_rank(int k) const { return context->steps.nodes[operand_node(k)].shape.rank; }

 private:
  int operand_node(int k) const { return operand_of(context->steps.nodes, planned->node, k); }
};

inline std::byte* operand::address(index_t at) const {
  return (origin != nullptr ? origin->result : data) + at * bytes;
}

}  // namespace WEFT_ISA

/// How the CPU runs a producer or a source, given its operation, the type of its result and the
/// stored types of its operands. `make` has the signature that `stage_code` asks for.
template <class Isa, class Op, class T, class... Operands>
struct cpu_implementation;

}  // namespace weft::detail
