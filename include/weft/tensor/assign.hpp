// How tensors reach the evaluator, which is a layer above them.
#pragma once

#include <memory_resource>

#include <weft/base/concepts.hpp>
#include <weft/base/config.hpp>
#include <weft/tensor/sizes.hpp>

namespace weft {

class thread_pool;

/// Where one evaluation runs. Null means the default.
struct eval_options {
  thread_pool* threads = nullptr;
  /// Serves the result and the temporaries. It must outlive the result and its views.
  std::pmr::memory_resource* memory = nullptr;
};

namespace detail {

/// Defined in eval/ for `this_isa`. `assign(operation, dest, source, options)` broadcasts an
/// expression or a scalar into `dest`.
template <class Isa>
struct evaluator;

template <class X>
concept assign_source = expression<X> || scalar<X>;

/// Whether `X` is a variable, or a floating formula that depends on one.
template <class X>
concept carries_gradient = std::remove_cvref_t<X>::has_gradient;

/// Whether `Source` can become a `T` of these sizes. If not, compilation stops with a sentence.
template <class T, class Sizes, class Source, bool IsToVariable = false>
constexpr bool check_conversion() {
  constexpr bool same_rank = rank_of<Source> == Sizes::shape.rank;
  constexpr bool same_sizes = may_equal(shape_of<Source>, Sizes::shape);
  constexpr bool keeps_values = assignable(dtype_of<element_t<Source>>, dtype_of<T>);
  constexpr bool keeps_gradient = IsToVariable || !carries_gradient<Source>;
  static_assert(
      same_rank,
      "weft::tensor: the ranks differ; a reduction may need keepdims, and eval_into broadcasts");
  static_assert(same_sizes || !same_rank, "weft::tensor: the static sizes differ");
  static_assert(keeps_values, "weft::tensor: this conversion can lose values; use cast<T>(x)");
  static_assert(keeps_gradient,
                "weft::tensor: it would lose the gradient; use a variable, or detach(x)");
  return same_sizes && keeps_values && keeps_gradient;
}

}  // namespace detail
}  // namespace weft
