// Nested loops that step through two places at once: the shape of every copy.
#pragma once

#include <utility>

#include <weft/base/config.hpp>
#include <weft/base/function_ref.hpp>
#include <weft/base/index.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// One loop of a box, with the elements that a step moves it on in the source and in the target.
struct side {
  index_t count = 1;
  index_t from = 0;
  index_t to = 0;

  /// The same steps, counted in a unit that is so many times smaller.
  side times(index_t factor) const { return {count, from * factor, to * factor}; }
};

/// Its sides may be taken in any order.
class box {
 public:
  box() = default;
  explicit box(side only) { add(only); }
  box(side outer, side inner) {
    add(outer);
    add(inner);
  }
  WEFT_INLINE box(const box& other) : size_(other.size_) {
    for (int i = 0; i < size_; ++i) (*this)[i] = other[i];
  }
  box& operator=(const box&) = delete;
  ~box() = default;

  void add(side s) {
    if (s.count != 1) (*this)[size_++] = s;
  }

  int size() const { return size_; }
  bool is_full() const { return size_ == most_sides; }
  side& operator[](int i) { return room_.sides[i]; }
  const side& operator[](int i) const { return room_.sides[i]; }
  side* begin() { return room_.sides; }
  side* end() { return room_.sides + size_; }
  const side* begin() const { return room_.sides; }
  const side* end() const { return room_.sides + size_; }

  side last() const { return size_ == 0 ? side{1, 1, 1} : (*this)[size_ - 1]; }

  index_t total() const {
    index_t product = 1;
    for (const side& s : *this) product *= s.count;
    return product;
  }

  side take(int i) {
    const side taken = (*this)[i];
    for (--size_; i < size_; ++i) (*this)[i] = (*this)[i + 1];
    return taken;
  }

  side take_last() { return size_ == 0 ? last() : (*this)[--size_]; }

  /// The innermost side of at least `enough` steps, or else the longest.
  side take_long(index_t enough = 8) {
    if (size_ <= 1) return take_last();
    int best = size_ - 1;
    for (int i = best - 1; i >= 0 && (*this)[best].count < enough; --i) {
      if ((*this)[i].count > (*this)[best].count) best = i;
    }
    return take(best);
  }

  /// The same box, read and written the other way round. What it repeats is then written once.
  box reversed() const {
    box other;
    for (const side& s : *this)
      other.add({s.from == 0 ? lesser(s.count, 1) : s.count, s.to, s.from});
    return other;
  }

  /// Puts the sides in the order of the target's memory, and joins those that are one run.
  WEFT_SETUP void simplify() {
    side* const s = begin();
    for (int i = 1; i < size_; ++i) {
      for (int j = i; j > 0 && magnitude(s[j].to) > magnitude(s[j - 1].to); --j)
        std::swap(s[j], s[j - 1]);
    }
    for (int i = size_ - 1; i > 0; --i) {
      if (s[i - 1].from != s[i].from * s[i].count || s[i - 1].to != s[i].to * s[i].count) continue;
      s[i].count *= s[i - 1].count;
      take(i - 1);
    }
  }

  /// Calls `visit(from, to)` with the offsets of each element. No side may be empty.
  WEFT_NOINLINE void for_each(function_ref<void(index_t from, index_t to)> visit) const {
    list<index_t, most_sides> done{};
    for (index_t from = 0, to = 0;;) {
      visit(from, to);
      int i = size_ - 1;
      for (; i >= 0 && done[i] + 1 == (*this)[i].count; --i) {
        from -= done[i] * (*this)[i].from;
        to -= std::exchange(done[i], 0) * (*this)[i].to;
      }
      if (i < 0) return;
      ++done[i];
      from += (*this)[i].from;
      to += (*this)[i].to;
    }
  }

  /// A picker may split sides, so there is room for more than a tensor has axes.
  static constexpr int most_sides = max_rank + 4;

 private:
  /// It is left unset, since most boxes have two sides or three.
  union room {
    room() {}  // NOLINT(modernize-use-equals-default)
    side sides[most_sides];
  } room_;
  int size_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
