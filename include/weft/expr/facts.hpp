// What the planner and the kernels are told about one node of an expression.
#pragma once

#include <cstdint>
#include <string_view>

#include <weft/base/tuning.hpp>
#include <weft/ops/widening.hpp>
#include <weft/tensor/sizes.hpp>

namespace weft {

/// The kind of a kernel.
enum class pattern : std::uint8_t {
  none,  ///< A plain copy.
  elementwise_chain,
  matmul_epilogue,
  reduce_epilogue,
  row_chain,
  gather,
  scan_epilogue,
  sort_epilogue,
  convolution_epilogue,
  pooling_epilogue,
  attention_epilogue,
};

constexpr std::string_view name_of(pattern kind) {
  switch (kind) {
    case pattern::none: return "copy";
    case pattern::elementwise_chain: return "elementwise_chain";
    case pattern::matmul_epilogue: return "matmul_epilogue";
    case pattern::reduce_epilogue: return "reduce_epilogue";
    case pattern::row_chain: return "row_chain";
    case pattern::gather: return "gather";
    case pattern::scan_epilogue: return "scan_epilogue";
    case pattern::sort_epilogue: return "sort_epilogue";
    case pattern::convolution_epilogue: return "convolution_epilogue";
    case pattern::pooling_epilogue: return "pooling_epilogue";
    case pattern::attention_epilogue: return "attention_epilogue";
  }
  return {};
}

namespace detail {

enum class node_kind : std::uint8_t {
  leaf,       ///< Elements in memory.
  scalar,     ///< A C++ number.
  map,        ///< Computes an element from its operands' elements at the same index.
  view,       ///< Reads its operand at an index that is linear in its own.
  reshape,    ///< Reads its operand in row-major order.
  reduction,  ///< Folds its operand along some axes.
  producer,   ///< Has a kernel of its own, which hands over finished blocks: a product, a sort.
  picker,     ///< Picks elements out of stored operands, at any index: `concat`, `take`.
  let,        ///< Computes its second operand, in which `ref` nodes stand for its first.
  ref,
  outputs,  ///< Lists several formulas.
};

/// For each axis of one shape, an axis of another or `no_axis`.
using axis_map = list<std::int8_t, max_rank>;
inline constexpr std::int8_t no_axis = -1;

/// Every operation type has these as its `static constexpr facts`.
struct node_facts {
  node_kind kind = node_kind::leaf;
  std::string_view name{};
  /// About the vector instructions per result.
  int cost = 0;
  /// A view or reduction: which of its own axes walks each axis of its operand.
  axis_map targets{};
  /// A view: it only renames or repeats axes, so index `i` along one is index `i` of its target.
  bool keeps_indices = false;
  /// A view: it is a `choice_op`.
  bool is_choice = false;
  /// A map: it calls a function that has effects or costs for each element, and not each vector.
  bool is_scalar = false;
  /// A map: that function may throw.
  bool may_throw = false;
  /// A map: it gives one of this many results of a user's function, if there are several.
  int results = 1;
  /// A list of outputs: they are all the results of one call of such a function, in order.
  bool is_one_call = false;
  /// A list of outputs: whatever they have in common is one node.
  bool shares_all = false;
  /// A map: with those below it, it costs too much to repeat.
  bool is_worth_keeping = false;
  /// A map: its value is a short vector, which the kernel that broadcasts it computes as it starts.
  bool is_hoisted = false;
  /// A reduction: it gives positions, so the order of its elements matters beyond rounding.
  bool finds_index = false;
  /// A leaf: it is a `fixed`, or a view of one.
  bool is_fixed = false;
  /// A leaf: it lies in a GPU's memory.
  bool is_on_device = false;
  /// A leaf: an operation made it for its own use, so it goes wherever the other operands are.
  bool is_table = false;
  /// A leaf: whatever its shape, it is as likely as not to be one element, broadcast.
  bool is_often_broadcast = false;
  /// A leaf: it is a `variable`.
  bool is_variable = false;
  /// A map, or a variable: it is the result of `detach`.
  bool detaches = false;
  /// A picker: its second operand holds indices into its first.
  bool is_gather = false;
  /// A picker: its operands follow each other along one axis.
  bool is_concat = false;
  /// A producer: its operands must be strided memory, and cannot be pickers.
  bool needs_memory = false;
  /// A producer: it multiplies batches of matrices, so any part of its result is the product of
  /// parts of its operands. A right-hand operand of rank 1 holds panels of columns.
  bool is_product = false;
  /// A producer: it works on the lines along this axis, and leaves a line of one element as it is.
  int line_axis = no_axis;
  /// A producer: the pattern of its kernel.
  pattern kernel = pattern::none;
  /// A map: its results are already rounded to its element type, even a 16-bit one.
  bool is_rounded = false;
  /// A reduction: any of its elements will do, so a kernel may look at only the first few.
  bool is_sample = false;
  /// A `let` or a `ref`: it comes from the public `let`.
  bool is_users_name = false;
  widening widens = widening::with_operands;

  /// What it adds to the size of a formula, where that is limited. A sample and the four nodes that
  /// subtract it add nothing, so that accuracy takes no room from the user. Nor do their names.
  constexpr int counts_as() const { return is_sample ? -4 : is_users_name ? 0 : 1; }
};

/// What is known of one node at run time.
struct runtime_node {
  const index_t* shape;
  /// A leaf's elements, a view's first index on each axis, or else the operation object.
  const void* data;
  /// A leaf's strides, which are null on a device, or a view's step on each axis.
  const index_t* strides;
};

template <class... Types>
struct type_list {};

}  // namespace detail
}  // namespace weft
