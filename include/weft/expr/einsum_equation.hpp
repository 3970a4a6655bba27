// Parses an `einsum` equation at compile time.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include <weft/tensor/sizes.hpp>

namespace weft::detail {

/// A string literal as a template argument.
template <std::size_t N>
struct literal {
  char text[N];

  constexpr literal(const char (&given)[N]) : text{} {
    for (std::size_t i = 0; i < N; ++i) text[i] = given[i];
  }
  constexpr std::string_view view() const { return {text, N - 1}; }
};

/// Labels are 'A' to 'Z', 'a' to 'z', then the axes of "...", and then one for any axis of size 1.
inline constexpr int first_ellipsis_label = 52;
inline constexpr int blank_label = first_ellipsis_label + max_rank;
inline constexpr int max_einsum_operands = 16;

using label_set = std::uint64_t;
constexpr label_set label_bit(int label) {
  return label == blank_label ? 0 : label_set{1} << label;
}

using label_sizes = list<index_t, blank_label>;

/// The labels of one tensor's axes. `rank` keeps counting past what fits.
struct labels {
  int rank = 0;
  list<std::int8_t, max_rank> names{};

  constexpr int operator[](int axis) const { return names[axis]; }

  constexpr labels& push(int label) {
    if (rank < max_rank) names[rank] = static_cast<std::int8_t>(label);
    ++rank;
    return *this;
  }

  constexpr labels& append(const labels& more, int count = max_rank) {
    for (int axis = 0; axis < more.rank && axis < count; ++axis) push(more[axis]);
    return *this;
  }

  constexpr int last() const { return rank == 0 ? blank_label : names[rank - 1]; }

  constexpr label_set set() const {
    label_set all = 0;
    for (int axis = 0; axis < rank && axis < max_rank; ++axis) all |= label_bit(names[axis]);
    return all;
  }

  /// The first axis with the label, or -1.
  constexpr int find(int label) const {
    for (int axis = 0; axis < rank && label != blank_label; ++axis) {
      if (names[axis] == label) return axis;
    }
    return -1;
  }

  /// Those in `wanted`, once each and in order.
  constexpr labels only(label_set wanted) const {
    labels result;
    for (int axis = 0; axis < rank; ++axis) {
      if ((wanted & ~result.set() & label_bit(names[axis])) != 0) result.push(names[axis]);
    }
    return result;
  }
};

enum class einsum_fault { none, character, operand_count, operand_rank, output, sizes };

struct equation {
  int count = 0;
  list<labels, max_einsum_operands> inputs{};
  labels output{};
  /// The static size of each label.
  label_sizes sizes{};
  einsum_fault fault = einsum_fault::none;

  /// The labels that are still needed once inputs `i` and `j` are multiplied.
  constexpr label_set needed_after(int i, int j) const {
    label_set needed = output.set();
    for (int other = 0; other < count; ++other) {
      if (other != i && other != j) needed |= inputs[other].set();
    }
    return needed;
  }
};

constexpr int label_of(char c) {
  if (c >= 'A' && c <= 'Z') return c - 'A';
  return c >= 'a' && c <= 'z' ? 26 + (c - 'a') : -1;
}

/// Reads one term, in which "..." stands for `dots` axes. Those align from the right.
constexpr labels parse_term(std::string_view term, int dots, einsum_fault& fault) {
  labels result;
  bool has_dots = false;
  for (std::size_t i = 0; i < term.size(); ++i) {
    if (!has_dots && term.substr(i, 3) == "...") {
      has_dots = true;
      i += 2;
      for (int back = dots; back > 0; --back) result.push(blank_label - back);
    } else if (label_of(term[i]) >= 0) {
      result.push(label_of(term[i]));
    } else if (term[i] != ' ') {
      fault = einsum_fault::character;
    }
  }
  return result;
}

constexpr void add_input(equation& e, std::string_view term, const static_shape& shape) {
  const int named = parse_term(term, 0, e.fault).rank;
  const labels input = parse_term(term, shape.rank - named, e.fault);
  if (e.fault == einsum_fault::none && input.rank != shape.rank)
    e.fault = einsum_fault::operand_rank;
  if (e.fault != einsum_fault::none) return;
  for (int axis = 0; axis < input.rank; ++axis) {
    const static_shape both = broadcast({1, {{e.sizes[input[axis]]}}}, {1, {{shape[axis]}}});
    e.sizes[input[axis]] = both[0];
    if (!both.valid || !may_equal(shape[axis], shape[input.find(input[axis])])) {
      e.fault = einsum_fault::sizes;
    }
  }
  e.inputs[e.count++] = input;
}

/// Without "->", the output is "..." and then the labels that appear once, in alphabetical order.
constexpr void add_output(equation& e, std::string_view term, bool is_given) {
  label_set seen = 0;
  label_set repeated = 0;
  for (const labels& input : e.inputs) {
    for (int axis = 0; axis < input.rank; ++axis) {
      repeated |= seen & label_bit(input[axis]);
      seen |= label_bit(input[axis]);
    }
  }
  const label_set dots = seen >> first_ellipsis_label << first_ellipsis_label;
  e.output = parse_term(is_given ? term : "...", std::popcount(dots), e.fault);
  for (int label = 0; label < first_ellipsis_label && !is_given; ++label) {
    if ((seen & ~repeated & label_bit(label)) != 0) e.output.push(label);
  }
  const label_set output = e.output.set();
  const bool is_valid =
      std::popcount(output) == e.output.rank && (output & ~seen) == 0 && (dots & ~output) == 0;
  if (e.fault == einsum_fault::none && !is_valid) e.fault = einsum_fault::output;
}

constexpr equation parse_equation(std::string_view text,
                                  std::initializer_list<static_shape> shapes) {
  equation e;
  for (index_t& size : e.sizes) size = 1;
  std::size_t arrow = 0;
  while (arrow < text.size() && text.substr(arrow, 2) != "->") ++arrow;
  std::size_t start = 0;
  for (std::size_t end = 0; end <= arrow && e.fault == einsum_fault::none; ++end) {
    if (end < arrow && text[end] != ',') continue;
    const int most =
        static_cast<int>(lesser(static_cast<index_t>(shapes.size()), max_einsum_operands));
    if (e.count == most || (end == arrow && e.count + 1 != static_cast<int>(shapes.size()))) {
      e.fault = einsum_fault::operand_count;
    } else {
      add_input(e, text.substr(start, end - start), shapes.begin()[e.count]);
    }
    start = end + 1;
  }
  const bool is_given = arrow < text.size();
  if (e.fault == einsum_fault::none)
    add_output(e, is_given ? text.substr(arrow + 2) : "", is_given);
  return e;
}

}  // namespace weft::detail
