// `std::cout << x`, as NumPy's `print`.
#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

#include <weft/eval/eval.hpp>
#include <weft/io/number_format.hpp>

namespace weft {
namespace detail {

/// Lays out the texts of the elements that are shown, with brackets and line breaks.
class tensor_printer {
 public:
  tensor_printer(const index_t* shape, int rank)
      : shape_(shape), rank_(rank), elides_(count_of(shape, rank) > 1000) {}

  /// Appends the offsets of the elements that are shown, in order.
  WEFT_NOINLINE void list_shown(std::vector<index_t>& offsets, const index_t* strides, int axis = 0,
                                index_t at = 0) const {
    if (axis == rank_) return offsets.push_back(at);
    for (index_t i = 0; i < shape_[axis]; ++i) {
      if (is_gap(axis, i)) i = shape_[axis] - edge;
      list_shown(offsets, strides, axis + 1, at + i * strides[axis]);
    }
  }

  std::string print(std::vector<std::string> texts) {
    texts_ = std::move(texts);
    for (const std::string& text : texts_) width_ = std::max(width_, text.size());
    print_axis(0);
    return std::move(out_);
  }

 private:
  static constexpr index_t edge = 3;
  static constexpr std::size_t line_width = 75;

  bool is_gap(int axis, index_t i) const { return elides_ && i == edge && shape_[axis] > 2 * edge; }

  void break_line(int lines, int indent) {
    while (out_.back() == ' ') out_.pop_back();
    out_.append(static_cast<std::size_t>(lines), '\n');
    line_start_ = out_.size();
    out_.append(static_cast<std::size_t>(indent), ' ');
  }

  /// Starts the next entry of an axis, which is `width` wide if it is an element.
  void separate(int axis, std::size_t width) {
    const std::size_t end = out_.size() - line_start_ + 1 + width + static_cast<std::size_t>(rank_);
    if (axis < rank_ - 1) return break_line(rank_ - axis - 1, axis + 1);
    if (end > line_width) return break_line(1, rank_);
    out_ += ' ';
  }

  void print_axis(int axis) {
    if (axis == rank_) {
      out_ += padded(texts_[next_++], width_);
      return;
    }
    out_ += '[';
    for (index_t i = 0; i < shape_[axis]; ++i) {
      if (is_gap(axis, i)) {
        separate(axis, 3);
        out_ += "...";
        i = shape_[axis] - edge;
      }
      if (i > 0) separate(axis, width_);
      print_axis(axis + 1);
    }
    out_ += ']';
  }

  const index_t* shape_;
  int rank_;
  bool elides_;
  std::vector<std::string> texts_;
  std::size_t next_ = 0;
  std::size_t width_ = 0;
  std::string out_;
  std::size_t line_start_ = 0;
};

}  // namespace detail

inline namespace WEFT_ISA {

/// Above 1000 elements, only three are shown at each end of an axis.
template <expression X>
std::ostream& operator<<(std::ostream& out, const X& x) {
  if constexpr (detail::on_device<X>) {
    return out << to_host(x);
  } else if constexpr (!tensor_like<X>) {
    return out << eval(x);
  } else if constexpr (X::rank == 0) {
    return out << detail::format_scalar(x.item());
  } else {
    if (x.size() == 0) return out << "[]";
    detail::tensor_printer printer(x.stored_shape().data(), X::rank);
    std::vector<index_t> offsets;
    printer.list_shown(offsets, x.strides().data());
    std::vector<detail::element_t<X>> values;
    values.reserve(offsets.size());
    for (const index_t offset : offsets) values.push_back(x.data()[offset]);
    return out << printer.print(detail::format_elements(values));
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
