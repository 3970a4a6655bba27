// What the bridges to types that only borrow have in common.
#pragma once

#include <type_traits>

#include <weft/tensor/view.hpp>

namespace weft::detail {

/// A tensor, which is always contiguous, as opposed to a view.
template <class X>
inline constexpr bool holds_elements =
    is_fixed<std::remove_cvref_t<X>> || is_pooled_tensor<std::remove_cvref_t<X>>;

/// Whether an argument passed as `X&&` certainly takes its elements with it when the call ends.
template <class X>
inline constexpr bool is_temporary_tensor = !std::is_lvalue_reference_v<X> && holds_elements<X>;

}  // namespace weft::detail
