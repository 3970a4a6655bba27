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
  constexpr braced_size(I given) : size(to_index(given)) {}
};

template <std::size_t Rank>
using braced_sizes = braced_size[Rank];

template <std::size_t Rank>
constexpr shape_t<Rank> from_braces(const braced_sizes<Rank>& sizes) {
  shape_t<Rank> shape{};
  for (std::size_t axis = 0; axis != Rank; ++axis) shape[axis] = sizes[axis].size;
  return shape;
}

template <std::size_t Rank, class I>
shape_t<Rank> with_rank(std::string_view operation, const std::vector<I>& sizes) {
  if (sizes.size() != Rank) {
    fail<shape_error>(operation, {"got ", sizes.size(), " sizes for a result of rank ", Rank});
  }
  shape_t<Rank> shape{};
  for (std::size_t axis = 0; axis != Rank; ++axis) shape[axis] = to_index(sizes[axis]);
  return shape;
}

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
    return make_(with_rank<Result::rank>(operation_, sizes_));
  }

 private:
  std::string_view operation_;
  const std::vector<I>& sizes_;
  Make make_;
};

template <class I, class Make>
auto once_rank_is_known(std::string_view operation, const std::vector<I>& sizes, Make make) {
  return assign_to_a_tensor_to_give_it_a_rank<I, Make>(operation, sizes, make);
}

}  // namespace weft::detail
