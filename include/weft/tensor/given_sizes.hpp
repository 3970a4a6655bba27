// Two more ways to give sizes to a function: in braces, and as a vector, such as a file's `shape`.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include <weft/tensor/shape.hpp>

namespace weft::detail {

/// One of the sizes in `{4, n}`, which may be of any integer type.
struct braced_size {
  index_t size;

  template <whole_number I>
  constexpr braced_size(I given) : size(detail::to_index(given)) {}

  friend constexpr index_t to_index(braced_size given) { return given.size; }
};

template <std::size_t Rank>
using braced_sizes = braced_size[Rank];

/// The result of a call whose sizes are a vector. A type must name its rank, so the call is made,
/// as `make(shape)`, only when this is converted to a tensor or a view. It borrows the arguments.
template <class I, class Make>
class [[nodiscard]] assign_to_a_tensor_to_give_it_a_rank {
 public:
  assign_to_a_tensor_to_give_it_a_rank(std::string_view operation, const std::vector<I>& sizes,
                                       Make make)
      : operation_(operation), sizes_(sizes), make_(make) {}

  template <expression Result>
  operator Result() && {
    if (sizes_.size() != Result::rank) {
      fail<shape_error>(operation_,
                        {"got ", sizes_.size(), " sizes for a result of rank ", Result::rank});
    }
    return make_(detail::shape_from<Result::rank>(sizes_));
  }

 private:
  std::string_view operation_;
  const std::vector<I>& sizes_;
  Make make_;
};

}  // namespace weft::detail

#define WEFT_WITHOUT_PARENTHESES(...) __VA_ARGS__

// Adds both ways to the function `name`. `types` and `parameters` are those that come before its
// sizes, in parentheses and with a comma after each. The rest is a lambda that calls it with a
// shape.
#define WEFT_OTHER_SIZES(name, types, parameters, ...) \
  WEFT_QUALIFIED_OTHER_SIZES(, name, types, parameters, __VA_ARGS__)

#define WEFT_QUALIFIED_OTHER_SIZES(qualifier, name, types, parameters, ...)              \
  template <WEFT_WITHOUT_PARENTHESES types std::size_t Rank>                             \
  auto name(WEFT_WITHOUT_PARENTHESES parameters const detail::braced_sizes<Rank>& sizes) \
      qualifier {                                                                        \
    return (__VA_ARGS__)(detail::shape_from<Rank>(sizes));                               \
  }                                                                                      \
  template <WEFT_WITHOUT_PARENTHESES types detail::whole_number I>                       \
  auto name(WEFT_WITHOUT_PARENTHESES parameters const std::vector<I>& sizes) qualifier { \
    return detail::assign_to_a_tensor_to_give_it_a_rank(#name, sizes, __VA_ARGS__);      \
  }                                                                                      \
  static_assert(true)
