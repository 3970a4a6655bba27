// The tile functions of a stage that is interpreted. Each only finds room, and calls the engine.
#pragma once

#include <cstddef>
#include <type_traits>

#include <weft/cpu/stepwise/folds.hpp>
#include <weft/cpu/stepwise/routines.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The memory of a `routine_scratch`: about 24 KiB, unless the formula is very deep.
template <class Program, class... Routines>
class room_for {
 public:
  routine_scratch scratch() { return {held_, buffers_, elements, memos, Program::windows}; }

 private:
  static constexpr int memos = routine_for<typename Program::term>::memos;
  static constexpr index_t slots = (memos + ... + Routines::slots);
  static constexpr index_t elements = clamped(3072 / slots / 64 * 64, base_lanes, 1024);

  window held_[static_cast<std::size_t>(slots)];
  alignas(
      cache_line) std::byte buffers_[static_cast<std::size_t>(slots * elements) * sizeof(double)];
};

template <class Program, class Out>
void map_stepwise(const tile& t) {
  using root = stored_routine<Out, routine_for<typename Program::term>>;
  room_for<Program, root> room;
  interpret_map(root::value, t, room.scratch());
}

template <class Fold, class Program, folding Way>
void fold_stepwise(const tile& t) {
  using T = compute_t<typename Program::value_type>;
  using terms = factors<Fold, typename Program::term>;
  constexpr bool is_plain_sum = std::is_same_v<Fold, folds::sum_of_products> && !terms::are_fused;
  using fold = std::conditional_t<is_plain_sum, folds::sum, Fold>;
  using first = stored_routine<T, routine_for<typename terms::first>>;
  using second = stored_routine<T, routine_for<typename terms::second>>;
  room_for<Program, first, second> room;
  fold_interpreted<fold, T, group_lanes<Program> / base_lanes>(first::value, second::value, t, Way,
                                                               room.scratch());
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
