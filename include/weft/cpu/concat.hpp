#pragma once

#include <weft/cpu/source.hpp>
#include <weft/expr/assemble.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class concat_source final : public indexed_source {
 public:
  concat_source(workspace& space, const stage& s, int axis)
      : indexed_source(s.shape, s.rank, bytes_of(s.planned->type)),
        parts_(s.operands),
        sizes_(space.array<index_t>(s.operands.size)),
        axis_(axis) {
    for (int k = 0; k < sizes_.size; ++k) sizes_[k] = s.operand_shape(k)[axis];
  }

 private:
  void pick(const run& elements, std::byte* out) const override {
    const index_t step = elements.axis == axis_ ? elements.step : 0;
    run piece = elements;
    for (index_t done = 0; done < elements.count; done += piece.count) {
      index_t at = elements.index[axis_] + done * step;
      int part = 0;
      for (; at >= sizes_[part]; ++part) at -= sizes_[part];
      piece.index[axis_] = at;
      piece.count = lesser(elements.count - done, steps_within(sizes_[part], at, step));
      pick_from(parts_[part], piece, out + done * bytes_);
    }
  }

  table<operand> parts_;
  table<index_t> sizes_;
  int axis_;
};

}  // namespace WEFT_ISA

template <int Axis, class T, class... Parts>
struct cpu_implementation<this_isa, concat_op<Axis>, T, Parts...> {
  static const source& make(workspace& space, const stage& s) {
    return space.make<concat_source>(space, s, Axis);
  }
};

}  // namespace weft::detail
