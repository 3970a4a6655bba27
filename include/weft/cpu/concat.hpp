#pragma once

#include <cstring>

#include <weft/cpu/picker.hpp>
#include <weft/expr/assemble.hpp>
#include <weft/simd/memory.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Turns the `count` 16-bit floats at `elements` into `float`s, in place.
template <class Half>
void widen_in_place(std::byte* elements, index_t count) {
  constexpr int lanes = simd::width<float>;
  for (index_t first = (count - 1) / lanes * lanes; first >= 0; first -= lanes) {
    const int some = static_cast<int>(lesser(count - first, lanes));
    Half narrow[lanes]{};
    std::memcpy(narrow, elements + first * size_of<Half>,
                static_cast<std::size_t>(some) * sizeof(Half));
    simd::store_partial(reinterpret_cast<float*>(elements) + first, simd::load<lanes>(narrow),
                        some);
  }
}

class concat_picker final : public indexed_picker {
 public:
  using converter = void (*)(std::byte* elements, index_t count);

  /// `widen` is for the parts that are 16-bit floats, if the result is `float`.
  concat_picker(const bound_stage& s, int axis, converter widen)
      : indexed_picker(s.shape, s.rank, bytes_of(s.planned->type)),
        parts_(s.operands),
        axis_(axis),
        widen_(widen) {}

 private:
  void pick(const run& elements, std::byte* out) const override {
    const index_t step = elements.axis == axis_ ? elements.step : 0;
    run piece = elements;
    for (index_t done = 0; done < elements.count; done += piece.count) {
      index_t at = elements.index[axis_] + done * step;
      int part = 0;
      for (; at >= parts_[part].shape[axis_]; ++part) at -= parts_[part].shape[axis_];
      piece.index[axis_] = at;
      piece.count =
          lesser(elements.count - done, steps_within(parts_[part].shape[axis_], at, step));
      pick_from(parts_[part], piece, out + done * bytes_);
      if (parts_[part].bytes != bytes_) widen_(out + done * bytes_, piece.count);
    }
  }

  table<bound_operand> parts_;
  int axis_;
  converter widen_;
};

/// The parts that are narrower than the result have the type `Half`, which is `void` if none is.
template <class Half>
WEFT_ENGINE const picker& make_concat(workspace& space, const bound_stage& s, int axis) {
  concat_picker::converter widen = nullptr;
  if constexpr (!std::is_void_v<Half>) widen = &widen_in_place<Half>;
  return space.make<concat_picker>(s, axis, widen);
}
WEFT_PREBUILT(make_concat<void>);

}  // namespace WEFT_ISA

template <int Axis, class T, class... Parts>
struct cpu_implementation<this_isa, concat_op<Axis>, T, Parts...> {
  static const picker& make(workspace& space, const bound_stage& s) {
    using Half = std::conditional_t<(std::is_same_v<Parts, f16> || ...), f16, bf16>;
    return make_concat<std::conditional_t<(std::is_same_v<Parts, T> && ...), void, Half>>(space, s,
                                                                                          Axis);
  }
};

}  // namespace weft::detail
