// Where results go: the caller's tensors and views, or new ones.
#pragma once

#include <type_traits>

#include <weft/eval/plan_code.hpp>
#include <weft/expr/reshape.hpp>

namespace weft::detail {

template <class X>
concept assign_target = tensor_like<X> || is_writable_node<std::remove_cvref_t<X>>;

template <class Dest>
inline constexpr bool is_writable_target = is_writable_node<Dest>;
template <tensor_like Dest>
inline constexpr bool is_writable_target<Dest> = !std::is_const_v<pointee_t<Dest>>;

/// The memory that an `assign_target` stands for.
template <class Dest>
decltype(auto) target_memory(const Dest& dest) {
  if constexpr (tensor_like<Dest>) {
    return dest;
  } else {
    return memory_of(dest);
  }
}

/// A tensor or a view as a `destination`, with the sizes and strides that this points to.
template <class Dest>
struct destination_of {
  const void* data;
  shape_t<Dest::rank> shape;
  shape_t<Dest::rank> strides;

  explicit destination_of(const Dest& dest)
      : data(dest.data()), shape(dest.shape()), strides(dest.strides()) {}

  destination described(bool is_new = false) const {
    return {data,  shape.data(), strides.data(), rank_of<Dest>, dtype_of<element_t<Dest>>,
            false, is_new};
  }
};

inline namespace WEFT_ISA {

/// A tensor for an output of `Planned`: a `fixed` if all the leaves are, and it fits.
template <class Planned, class Output>
WEFT_INLINE auto new_result(const Output& output, const eval_options& options) {
  using T = element_t<Output>;
  if constexpr (fits_fixed<T>(shape_of<Output>) && has_only_fixed_leaves(Planned::value)) {
    return typename fixed_for<T, sizes_of<Output>>::type();
  } else {
    return tensor_for<T, sizes_of<Output>>({"eval", options.memory}, output.shape());
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
