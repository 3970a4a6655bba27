// A Python function that runs a fused formula on the memory of NumPy or PyTorch arrays.
#include <array>
#include <cstddef>
#include <memory>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <weft/core.hpp>

namespace nb = nanobind;
using namespace nb::literals;

namespace {

template <class T, std::size_t Rank>
using array = nb::ndarray<T, nb::ndim<Rank>, nb::device::cpu>;

template <std::size_t Rank, class Array>
auto borrow(const Array& x) {
  std::array<std::size_t, Rank> sizes{};
  std::array<weft::index_t, Rank> strides{};
  for (std::size_t axis = 0; axis != Rank; ++axis) {
    sizes[axis] = x.shape(axis);
    strides[axis] = x.stride(axis);
  }
  return weft::strided_view(x.data(), sizes, strides);
}

// Hands a tensor to Python, which frees it with the last array that shows it.
template <class Framework>
nb::object give(weft::tensor<float, 2> x) {
  using tensor = weft::tensor<float, 2>;
  auto kept = std::make_unique<tensor>(std::move(x));
  const nb::capsule owner(kept.get(), [](void* p) noexcept { delete static_cast<tensor*>(p); });
  tensor& y = *kept.release();
  const auto rows = static_cast<std::size_t>(y.extent(0));
  const auto cols = static_cast<std::size_t>(y.extent(1));
  return nb::cast(nb::ndarray<Framework, float>(y.data(), {rows, cols}, owner));
}

// A shape error becomes a ValueError.
nb::object gated_norm(nb::handle x, const array<const float, 2>& gate,
                      const array<const float, 1>& weight, nb::object out) {
  array<const float, 2> values;
  array<float, 2> room;
  if (!nb::try_cast(x, values, false) || (!out.is_none() && !nb::try_cast(out, room, false))) {
    throw nb::type_error("x and out must be float32 matrices on the CPU, and out writable");
  }
  const auto h = borrow<2>(values) * silu(borrow<2>(gate));
  const auto formula = h * rsqrt(weft::mean<-1>(h * h, weft::keepdims) + 1e-6) * borrow<1>(weight);
  static_assert(weft::plan_of<decltype(formula)>.kernels == 1);

  auto result = out.is_none() ? weft::empty<float>(formula.shape()) : weft::tensor<float, 2>();
  using target = weft::tensor_view<float, 2>;
  const target destination = out.is_none() ? target(result) : target(borrow<2>(room));
  {
    const nb::gil_scoped_release other_threads_may_run;
    eval_into(destination, formula);
  }
  if (!out.is_none()) return out;
  return nb::hasattr(x, "requires_grad") ? give<nb::pytorch>(std::move(result))
                                         : give<nb::numpy>(std::move(result));
}

}  // namespace

// `noconvert` refuses an array of another type, which nanobind would otherwise copy.
NB_MODULE(fused, m) {
  m.def("gated_norm", &gated_norm, "x"_a, "gate"_a.noconvert(), "weight"_a.noconvert(),
        "out"_a = nb::none(),
        "The RMS norm of each row of x * silu(gate), times weight, as an array of x's kind.");
  m.def("set_num_threads", [](int threads) { weft::set_num_threads(threads); });
}
