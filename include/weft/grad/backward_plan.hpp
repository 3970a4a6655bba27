// What differentiating a statement gives: a graph of derived nodes, and when to compute which.
//
// The gradient of a node that must be stored, such as a variable or a product, is its *sum*. A
// *deposit* adds to one. The backward pass goes in *legs*: each is one evaluation, whose outputs
// are deposits, and which reads the sums that earlier legs have completed.
#pragma once

#include <cstdint>
#include <weft/grad/guess.hpp>

namespace weft::detail {

/// When a statement's backward pass runs.
enum class occasion : std::uint8_t {
  later,    ///< Its operands may have changed by then, and what its functions capture may be gone.
  at_once,  ///< While its tree lives, and before any code of the user's.
  as_loss,  ///< Likewise, and the gradient of its result is 1.
};

/// Names a run-time size: `max_rank * n + axis` for node `n` of the formula, or `unit_size`.
using size_name = std::int16_t;
inline constexpr size_name unit_size = -1;

/// A shape, by the names of its sizes.
struct frame {
  int rank = 0;
  list<size_name, max_rank> sizes{};

  constexpr bool operator==(const frame& other) const {
    for (int axis = 0; axis < rank; ++axis) {
      if (sizes[axis] != other.sizes[axis]) return false;
    }
    return rank == other.rank;
  }
};

/// What a derived node is. `from` is a node of the formula, and `k` is as given here.
enum class recipe : std::uint8_t {
  forward,  ///< The operation of `from`.
  saved,    ///< Value `k` of those that the forward pass keeps.
  sum,      ///< Sum `k`, which has the shape of `from`.
  prior,    ///< What deposit `k` adds to.
  number,
  share,           ///< The elements of the frame `sizes`, over those of `whole`.
  count,           ///< The elements of the frame `sizes`.
  basic,           ///< Operation `k` of `basic_ops`.
  slope,           ///< Of `from`, with respect to operand `k`.
  function_slope,  ///< Likewise, for a user's function.
  view,            ///< By `targets`. An axis that `sizes` names is stretched to that size.
  part,            ///< The view of a `concat` that is its operand `k`.
  fold,            ///< A sum if `k` is 0, of products if 1, and a product if 2.
  product,
  rows,  ///< Reshapes to a matrix, with the same last axis.
};

struct derived_node {
  recipe is = recipe::forward;
  dtype type = dtype::f32;
  static_shape shape{};
  int from = nowhere;
  int k = 0;
  /// Its entries in `backward_plan::operands`.
  stretch operands{};
  axis_map targets{};
  frame sizes{};
  frame whole{};
  double number = 0;
};

struct deposit {
  int leg = 0;
  /// It is the gradient of `target`, which is `base` or a view of that.
  int target = 0;
  int base = 0;
  /// Its shape. Where `target` was broadcast at run time, that is larger, and must be summed back.
  frame sizes{};
  /// The derived node that is added, and the one that adds it to its `prior`. There is no such
  /// output if it lies in memory already, or if its `leader` puts it there for all its followers,
  /// as for the slices of a stencil.
  int value = 0;
  int output = nowhere;
  int leader = nowhere;
  bool has_followers = false;
};

/// In place of the number of a leg: the forward pass, just what that saves, or none of it.
inline constexpr int whole_forward = -1;
inline constexpr int saving_forward = -2;
inline constexpr int no_forward = -3;

/// A value that the forward pass computes: a result, or one for the backward pass, or both.
struct forward_value {
  int value = 0;
  /// The node of the formula whose shape it has.
  int from = 0;
  dtype type = dtype::f32;
  bool is_saved = false;
  /// It is a fold, or a map of folds alone.
  bool is_narrow = false;
  /// The leg that computes it. A *joint* loss has no forward pass of its own.
  int leg = whole_forward;
};

/// What is known of each node of the formula.
struct node_role {
  /// Its sum among the statement's, where the gradients of the results come first.
  int sum = nowhere;
  /// The leg that reads that. A node with an adjoint runs it just before.
  int leg = 0;
  bool runs_adjoint = false;
  /// For a variable that gets a gradient, its place among those.
  int edge = nowhere;
  /// A leaf whose elements the backward pass reads.
  bool is_kept = false;
  /// The `forward_value` that holds it.
  int saved = nowhere;
  /// The node that stands for it, and whether a gradient can flow from that to a variable.
  int original = 0;
  bool is_active = false;
  /// The results whose gradients reach it. They share bits beyond 64.
  std::uint64_t reached_by = 0;
};

struct backward_counts {
  int legs = 0;
  int sums = 0;
  int edges = 0;
  /// A node that needs a rule and has none.
  int refused = nowhere;
};

struct backward_plan {
  ruled_graph formula;
  table<const node_role> roles;
  /// Each comes after its operands.
  table<const derived_node> nodes;
  table<const int> operands;
  table<const deposit> deposits;
  /// The results come first.
  table<const forward_value> values;
  /// What a guess needs to hold.
  table<const match> same_nodes;
  table<const match> same_sizes;
  backward_counts counts;

  constexpr int operand(int n, int k) const {
    return roles[operand_of(formula.nodes, n, k)].original;
  }
};

}  // namespace weft::detail
