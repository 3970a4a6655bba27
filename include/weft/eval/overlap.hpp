// Whether writing the destination could change what the last kernel has yet to read.
#pragma once

#include <cstdint>
#include <cstring>

#include <weft/cpu/nest.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

enum class overlap : std::uint8_t {
  none,
  /// Each element is read only by the work that writes it.
  in_place,
  harmful,
};

WEFT_NOINLINE inline bool shares_bytes(const operand& x, const operand& out) {
  if (x.origin != nullptr && x.origin->is(stage_kind::source)) {
    for (const operand& inner : x.origin->operands) {
      if (shares_bytes(inner, out)) return true;
    }
  }
  const auto at = [](const std::byte* p) { return reinterpret_cast<std::uintptr_t>(p); };
  return at(x.low) < at(out.high) && at(out.low) < at(x.high);
}

inline per_slot strides_by_slot(const operand& x, const stage& s) {
  const placement place(s);
  per_slot strides{};
  for (int axis = 0; axis < s.rank; ++axis) {
    if (place.slots[axis] != no_axis) strides[place.slots[axis]] = x.strides[axis];
  }
  return strides;
}

WEFT_SETUP inline bool is_same_element(const operand& x, const stage& reader, const operand& out,
                                       const stage& writer) {
  if (x.picked != nullptr || reader.is(stage_kind::producer) || x.bytes != out.bytes ||
      x.address(x.offset) != out.address(out.offset)) {
    return false;
  }
  const per_slot read = strides_by_slot(x, reader);
  const per_slot written = strides_by_slot(out, writer);
  return std::memcmp(&read, &written, sizeof read) == 0;
}

WEFT_SETUP inline overlap find_overlap(table<stage* const> stages, const operand& out) {
  overlap found = overlap::none;
  for (const stage* s : stages) {
    for (const operand& x : s->operands) {
      if (!shares_bytes(x, out)) continue;
      if (!is_same_element(x, *s, out, *stages.back())) return overlap::harmful;
      found = overlap::in_place;
    }
  }
  return found;
}

/// False if each stride clears all that the smaller ones span, so that no two indices can meet.
WEFT_SETUP inline bool may_overlap_itself(const operand& out, const index_t* shape, int rank) {
  for (int axis = 0; axis < rank; ++axis) {
    const index_t stride = magnitude(out.strides[axis]);
    index_t span = 0;
    for (int other = 0; other < rank; ++other) {
      const index_t smaller = magnitude(out.strides[other]);
      if (other != axis && smaller <= stride) span += (shape[other] - 1) * smaller;
    }
    if (shape[axis] > 1 && span >= stride) return true;
  }
  return false;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
