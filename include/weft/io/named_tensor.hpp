// One entry of an archive that is about to be saved.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/eval/eval.hpp>
#include <weft/io/stored_array.hpp>

namespace weft {
namespace detail {

/// Elements in row-major order, and what keeps them alive if they were computed.
struct dense_elements {
  const void* data = nullptr;
  storage owner{};
};

inline namespace WEFT_ISA {

template <class X>
dense_elements make_dense(const X& x) {
  if constexpr (tensor_like<X>) {
    if (x.is_contiguous()) return {x.data()};
  }
  const tensor<element_t<X>, X::rank> values = x;
  return {values.data(), owner_of(values)};
}

}  // namespace WEFT_ISA
}  // namespace detail

/// A name with a tensor, view or expression, which it holds as an expression holds an operand.
/// A save reads or evaluates it when its turn comes, so it needs memory for one result at a time.
class named_tensor {
 public:
  template <expression X, class Isa = detail::this_isa>
  named_tensor(std::string_view name, const X& x) : name_(name) {
    const auto shape = x.shape();
    array_.type = detail::dtype_of<detail::element_t<X>>;
    array_.shape.assign(shape.begin(), shape.end());
    if constexpr (detail::is_pooled_tensor<X>) {
      elements_ = [held = detail::dense_elements{x.data(), owner_of(x)}] { return held; };
    } else {
      elements_ = [x] { return detail::make_dense(x); };
    }
  }

  const std::string& name() const { return name_; }

  friend const detail::stored_array& array_of(const named_tensor& x) { return x.array_; }
  friend detail::dense_elements dense_elements_of(const named_tensor& x) { return x.elements_(); }

 private:
  std::string name_;
  detail::stored_array array_;
  std::function<detail::dense_elements()> elements_;
};

namespace detail {

inline void check_names_differ(const file_name& file, const std::vector<named_tensor>& tensors) {
  std::set<std::string_view> seen;
  for (const named_tensor& x : tensors) {
    if (!seen.insert(x.name()).second) file.refuse({"two tensors are named ", excerpt(x.name())});
  }
}

}  // namespace detail
}  // namespace weft
