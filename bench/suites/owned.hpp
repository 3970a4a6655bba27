// The arrays of a case, as the tensors that a user of weft would hold.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

#include <weft/weft.hpp>

#include "entry.hpp"

namespace suites {

template <class T, std::size_t Rank>
[[gnu::noinline]] weft::tensor<T, Rank> owned(const array& given) {
  std::array<weft::index_t, Rank> shape{};
  std::copy_n(given.shape, Rank, shape.begin());
  weft::tensor<T, Rank> x = weft::empty<T>(shape);
  std::copy_n(static_cast<const T*>(given.data), x.size(), x.data());
  return x;
}

template <class T, std::size_t Rank>
[[gnu::noinline]] void hand_back(const weft::tensor<T, Rank>& x, const array& to) {
  if (!std::ranges::equal(x.shape(), std::span(to.shape, Rank)))
    throw std::length_error("a result has the wrong shape");
  std::copy_n(x.data(), x.size(), static_cast<T*>(to.data));
}

}  // namespace suites
