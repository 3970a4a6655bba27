// Einstein summation, lowered to views, products and reductions.
#pragma once

#include <tuple>
#include <utility>

#include <weft/expr/assemble.hpp>
#include <weft/expr/choice.hpp>
#include <weft/expr/einsum_order.hpp>
#include <weft/expr/let.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/reshape.hpp>

namespace weft {
namespace detail {

/// An expression with a label for each axis.
template <labels Labels, class X>
struct labelled {
  static constexpr labels names = Labels;
  X value;
};

template <labels Labels, class X>
labelled<Labels, node_t<X>> label(X&& x) {
  return {to_node(std::forward<X>(x))};
}

/// A label that `from` repeats takes the diagonal, and one that it lacks gets an axis of size 1.
constexpr view_spec aligning(const static_shape& shape, const labels& from, const labels& to,
                             label_set stretched) {
  view_spec spec;
  for (int axis = 0; axis < to.rank; ++axis) {
    const int source = from.find(to[axis]);
    const index_t size = source < 0 ? 1 : shape[source];
    spec.shape.push(size == 1 && (stretched & label_bit(to[axis])) != 0 ? dyn : size);
  }
  for (int axis = 0; axis < from.rank; ++axis) {
    spec.targets[axis] = static_cast<std::int8_t>(to.find(from[axis]));
    spec.keeps_indices &= from[axis] == blank_label || from.find(from[axis]) == axis;
  }
  return spec;
}

/// `x` on the axes `To`. Those in `Stretched` are broadcast to their full size.
template <labels To, label_set Stretched = 0, class Input>
auto align(Input x, const label_sizes& full) {
  using X = decltype(x.value);
  constexpr view_spec spec = aligning(shape_of<X>, Input::names, To, Stretched);
  auto shape = relabelled_shape<spec>(x.value);
  view_steps<rank_of<X>> how;
  for (int axis = 0; axis < rank_of<X>; ++axis) {
    if ((Stretched & label_bit(Input::names[axis])) == 0 || x.value.extent(axis) != 1) continue;
    how.steps[axis] = 0;
    shape.data()[spec.targets[axis]] = full[Input::names[axis]];
  }
  return make_view<spec>(std::move(x.value), shape, how);
}

/// Takes diagonals, and sums over the labels that are not `Needed`.
template <class T, label_set Needed, class Input>
auto simplify(Input x, const label_sizes& full) {
  constexpr labels kept = Input::names.only(Needed);
  constexpr labels distinct = Input::names.only(~label_set{0});
  if constexpr (kept.rank == distinct.rank) {
    return label<kept>(align<kept>(std::move(x), full));
  } else {
    constexpr axis_set summed = [&] {
      axis_set axes = 0;
      for (int axis = 0; axis < distinct.rank; ++axis) {
        if ((Needed & label_bit(distinct[axis])) == 0) axes |= axis_bit(axis);
      }
      return axes;
    }();
    return label<kept>(as_type<T>(reduce<folds::sum, summed, dropdims_t>(
        as_type<sum_t<T>>(align<distinct>(std::move(x), full)))));
  }
}

/// How the labels of two inputs map onto a batched matrix product.
struct contraction {
  labels summed, left, right, result;
  bool is_matmul = false;

  constexpr contraction(const labels& a, const labels& b, label_set needed)
      : summed(a.only(b.set() & ~needed)) {
    const labels rows = a.only(~b.set());
    const labels cols = b.only(~a.set());
    is_matmul = summed.rank > 0 && rows.rank + cols.rank > 0;
    if (!is_matmul) {
      left = right = result.append(a).append(cols);
      return;
    }
    // Rows and columns beyond one of each are batch axes along which the other side broadcasts.
    result = a.only(b.set() & needed).append(cols, cols.rank - 1).append(rows, rows.rank - 1);
    left = labels(result).push(rows.last()).append(summed);
    right = labels(result).append(summed).push(cols.last());
    result.push(rows.last()).push(cols.last());
  }
};

/// Makes `Count` axes, from `First`, into one.
template <int First, int Count, class X>
auto merge_axes(X x) {
  if constexpr (Count == 1) {
    return x;
  } else {
    constexpr static_shape known = [] {
      static_shape merged;
      for (int axis = 0; axis < rank_of<X>; ++axis) {
        if (axis <= First || axis >= First + Count)
          merged.push(axis == First ? dyn : shape_of<X>[axis]);
      }
      return merged;
    }();
    shape_t<known.rank> shape;
    for (int axis = 0; axis < known.rank; ++axis) {
      shape.data()[axis] = x.extent(axis <= First ? axis : axis + Count - 1);
    }
    shape[First] = count_of(x.stored_shape().data() + First, Count);
    return reshaped<sizes_t<known>>(std::move(x), shape);
  }
}

template <class T, label_set Needed, class A, class B>
auto contract_pair(A a, B b, const label_sizes& full) {
  constexpr contraction c(A::names, B::names, Needed);
  constexpr bool fits =
      c.left.rank <= max_rank && c.right.rank <= max_rank && c.result.rank <= max_rank;
  static_assert(fits, "weft::einsum: a step of this equation needs more than 8 axes");
  if constexpr (!fits) {
    return a;
  } else if constexpr (c.is_matmul) {
    constexpr label_set summed = c.summed.set();
    constexpr int depth = c.summed.rank;
    return label<c.result>(multiply_matrices(
        merge_axes<c.result.rank - 1, depth>(align<c.left, summed>(std::move(a), full)),
        merge_axes<c.result.rank - 2, depth>(align<c.right, summed>(std::move(b), full))));
  } else {
    auto product = align<c.left>(std::move(a), full) * align<c.right>(std::move(b), full);
    return simplify<T, Needed>(label<c.result>(std::move(product)), full);
  }
}

template <class T, equation E, input_pair Pair = cheapest_pair(E), class... Inputs>
auto contract(const label_sizes& full, Inputs... inputs) {
  if constexpr (sizeof...(Inputs) == 1) {
    return align<E.output>(simplify<T, E.output.set()>(std::move(inputs)..., full), full);
  } else {
    constexpr label_set needed = E.needed_after(Pair.first, Pair.second);
    std::tuple<Inputs&...> all(inputs...);
    auto product = contract_pair<T, needed>(simplify<T, needed | E.inputs[Pair.second].set()>(
                                                std::move(std::get<Pair.first>(all)), full),
                                            simplify<T, needed | E.inputs[Pair.first].set()>(
                                                std::move(std::get<Pair.second>(all)), full),
                                            full);
    constexpr equation rest = after_contracting(E, Pair, decltype(product)::names);
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return contract<T, rest>(
          full, std::move(product),
          std::move(std::get<K + (K >= Pair.first) + (K + 1 >= Pair.second)>(all))...);
    }
    (std::make_integer_sequence<int, sizeof...(Inputs) - 2>());
  }
}

/// Adds one operand's sizes to `full`. Between operands a size of 1 broadcasts.
inline void measure_labels(std::string_view text, const labels& names, const index_t* shape,
                           label_sizes& full) {
  for (int axis = 0; axis < names.rank; ++axis) {
    index_t& size = full[names[axis]];
    const index_t diagonal = shape[names.find(names[axis])];
    if (size == 1) size = diagonal;
    if (shape[axis] != diagonal || (shape[axis] != size && shape[axis] != 1)) {
      fail<shape_error>("einsum", {"axis ",
                                   axis,
                                   " of ",
                                   {shape, names.rank},
                                   " does not fit \"",
                                   text,
                                   "\": ",
                                   shape[axis],
                                   " != ",
                                   shape[axis] != diagonal ? diagonal : size});
    }
  }
}

/// A product widens 16-bit floats as it reads them, so those need no cast to `float`.
template <class T, class X>
decltype(auto) promoted_to(X&& x) {
  return as_type<std::conditional_t<std::is_same_v<compute_t<element_t<X>>, T>, element_t<X>, T>>(
      std::forward<X>(x));
}

/// The `Ways` of a `choice_op`.
template <class T, equation E, class... Inputs>
struct einsum_ways {
  static constexpr einsum_orders orders{E};
  static constexpr int count = orders.count;

  label_sizes full;
  std::tuple<Inputs...> inputs;

  template <int K>
  auto formula() const {
    return std::apply(
        [&](const Inputs&... each) { return contract<T, E, orders.all[K].first>(full, each...); },
        inputs);
  }
};

template <class T, equation E, class... Inputs>
auto contract_cheaply(const label_sizes& full, Inputs... inputs) {
  using Ways = einsum_ways<T, E, Inputs...>;
  using Usual = decltype(contract<T, E>(full, std::move(inputs)...));
  // Widening and closing names rebuild a tree, and would miss the inputs that `Ways` holds.
  if constexpr (Ways::count > 1 && Usual::node_count <= 100 && !on_device<Usual> &&
                !widens<Usual> && !names_in<node_t<Usual>>::are_open &&
                (std::is_copy_constructible_v<Inputs> && ...)) {
    return with_choice(contract<T, E>(full, inputs...), Ways{full, {inputs...}},
                       Ways::orders.cheapest(full));
  } else {
    return contract<T, E>(full, std::move(inputs)...);
  }
}

template <equation E, int... K, class... X>
auto einsum_of(std::string_view text, std::integer_sequence<int, K...> /*inputs*/, X&&... xs) {
  label_sizes full;
  for (index_t& size : full) size = 1;
  (measure_labels(text, E.inputs[K], xs.stored_shape().data(), full), ...);
  using T = type_of<promoted_type<X...>>;
  return as_type<T>(contract_cheaply<T, E>(
      full, label<E.inputs.items[K]>(promoted_to<T>(std::forward<X>(xs)))...));
}

}  // namespace detail

/// NumPy's `einsum`, with "..." and implicit outputs. The result has the operands' promoted type.
template <detail::literal Equation, expression... X>
auto einsum(X&&... xs) {
  using fault = detail::einsum_fault;
  constexpr detail::equation e = detail::parse_equation(Equation.view(), {detail::shape_of<X>...});
  static_assert(e.fault != fault::character,
                "weft::einsum: an equation holds letters, commas, one ... per term and one ->");
  static_assert(e.fault != fault::operand_count,
                "weft::einsum: the equation needs one term per operand, and at most 16");
  static_assert(e.fault != fault::operand_rank,
                "weft::einsum: a term needs one letter for each axis of its operand");
  static_assert(
      e.fault != fault::output,
      "weft::einsum: the output needs up to 8 distinct labels of the inputs, and their ...");
  static_assert(e.fault != fault::sizes, "weft::einsum: the static sizes of one label differ");
  if constexpr (e.fault == fault::none) {
    return detail::einsum_of<e>(Equation.view(), std::make_integer_sequence<int, sizeof...(X)>(),
                                std::forward<X>(xs)...);
  } else {
    return detail::after_error();
  }
}

}  // namespace weft
