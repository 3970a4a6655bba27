// Turns a term into the routine that the interpreter follows.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/cpu/stepwise/interpreter.hpp>
#include <weft/cpu/stepwise/operations.hpp>
#include <weft/expr/hoist.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Has the routine as `value`, the `type` of its elements, and how many `slots` of scratch and
/// `memos` it needs.
template <class Term>
struct routine_for;

template <routine::kind Kind, int Index, class T>
struct leaf_routine {
  using type = T;
  static constexpr index_t slots = 0;
  static constexpr int memos = 0;
  static constexpr routine value{Kind, size_of<T>, Index};
};

template <routine::kind Kind, int Index, class T, tile_function Run, class... Operands>
struct inner_routine {
  using type = T;
  static constexpr index_t slots = [] {
    index_t most = 0;
    ((most = greater(most, Operands::slots)), ...);
    return most + index_t{sizeof...(Operands)};
  }();
  static constexpr int memos = ((Kind == routine::kind::memo) + ... + Operands::memos);
  static constexpr const routine* operands[] = {&Operands::value...};
  static constexpr routine value{Kind, size_of<T>, Index, sizeof...(Operands), operands, Run};
};

template <class To, class Routine>
struct conversion_routine : inner_routine<routine::kind::apply, 0, To,
                                          &conversion_tile<To, typename Routine::type>, Routine> {};

/// `Routine`, with elements of type `To`.
template <class To, class Routine>
using converted = std::conditional_t<std::is_same_v<To, typename Routine::type>, Routine,
                                     conversion_routine<To, Routine>>;

/// Likewise, but always one that writes its values where it is told to.
template <class To, class Routine>
using stored_routine = std::conditional_t<Routine::value.is == routine::kind::apply,
                                          converted<To, Routine>, conversion_routine<To, Routine>>;

template <int Operand, class Stored>
struct routine_for<load_term<Operand, Stored>>
    : leaf_routine<routine::kind::load, Operand, Stored> {};

template <int Operand, class Stored>
struct routine_for<steady_term<Operand, Stored>>
    : leaf_routine<routine::kind::steady, Operand, Stored> {};

template <int Constant, class T>
struct routine_for<constant_term<Constant, T>> : leaf_routine<routine::kind::scalar, Constant, T> {
};

template <int Slot, class T>
struct routine_for<shared_term<Slot, T>> : leaf_routine<routine::kind::shared, Slot, T> {};

/// Each result of a function is computed by a call of its own.
template <int Slot, class T, output_set NeededBy, int Results, class Term>
struct routine_for<shared_value<Slot, T, NeededBy, Results, Term>>
    : stored_routine<T, routine_for<Term>> {
  static constexpr output_set needed_by = NeededBy;
};

template <int Operand, class T, class Term>
struct routine_for<memo_term<Operand, T, Term>>
    : inner_routine<routine::kind::memo, Operand, T, nullptr,
                    stored_routine<T, routine_for<Term>>> {};

template <int Operand, class T, class Term>
struct routine_for<hoistable_term<Operand, T, Term>> : routine_for<Term> {};

template <class Term>
struct routine_for<called_term<Term>> : routine_for<Term> {};

/// Any operation, on its operands as they are.
template <class NodeOp, class T, int Constant, class... Operands>
using general_routine =
    inner_routine<routine::kind::apply, Constant, compute_t<T>,
                  &node_tile<NodeOp, T, typename routine_for<Operands>::type...>,
                  routine_for<Operands>...>;

template <class F, class... T, int Constant, class... Operands>
struct routine_for<apply_term<vector_function_op<F, T...>, Constant, Operands...>>
    : general_routine<vector_function_op<F, T...>, invoke_result_element<F, T...>, Constant,
                      Operands...> {};

template <class F, class... T, int Constant, class... Operands>
struct routine_for<apply_term<scalar_function_op<F, T...>, Constant, Operands...>>
    : general_routine<scalar_function_op<F, T...>, scalar_result<F, T...>, Constant, Operands...> {
};

/// Whether `Op` does the same if each operand is first converted to the type that it is computed
/// in. Most do, so the engine needs few tile functions.
template <class Op, class... A>
inline constexpr bool converts_apart = []<int... I>(std::integer_sequence<int, I...> /*operands*/) {
  const signature given = signature_of<Op, A...>;
  const signature plain = signature_of<Op, compute_t<operand_t<Op, I, A...>>...>;
  const bool takes_scalars_as_held =
      given.scalars == scalar_fit::as_held ||
      (given.scalars == scalar_fit::saturated && ((given.operands[I] == given.result) && ...));
  return takes_scalars_as_held && plain.result == compute_type(given.result) &&
         ((plain.operands[I] == compute_type(given.operands[I]) &&
           !would_round_twice(operand_type_of<A>.type, given.operands[I])) &&
          ...);
}
(std::make_integer_sequence<int, sizeof...(A)>());

/// Whether nothing is left for `Op` to do once its operand has been converted.
template <class Op, class T>
concept only_converts = std::is_same_v<T, result_t<Op, T>> &&
    (std::is_base_of_v<ops::cast<T>, Op> || std::is_same_v<Op, ops::identity> ||
     std::is_same_v<Op, hoist>);

template <class Op, class... Operands>
struct operation_routine
    : inner_routine<routine::kind::apply, 0, result_t<Op, typename Operands::type...>,
                    &operation_tile<Op, typename Operands::type...>, Operands...> {};

template <class Op, class Operand>
requires only_converts<Op, typename Operand::type>
struct operation_routine<Op, Operand> : Operand {
};

template <class Op, class... A, class... Operands>
struct routine_for<apply_term<map_op<Op, A...>, 0, Operands...>>
    : general_routine<map_op<Op, A...>, result_t<Op, A...>, 0, Operands...> {};

template <class Op, class Indices, class... A>
struct converting_operands;

template <class Op, int... I, class... A>
struct converting_operands<Op, std::integer_sequence<int, I...>, A...> {
  template <class... Operands>
  using type = operation_routine<Op, converted<compute_t<operand_t<Op, I, A...>>, Operands>...>;
};

template <class Op, class... A, class... Operands>
requires converts_apart<Op, A...>
struct routine_for<apply_term<map_op<Op, A...>, 0, Operands...>>
    : converting_operands<Op, std::make_integer_sequence<int, sizeof...(A)>,
                          A...>::template type<routine_for<Operands>...> {
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
