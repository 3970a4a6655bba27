// Chooses the tile functions of a stage: compiled for its formula, or interpreted.
#pragma once

#include <weft/cpu/joined_sweeps.hpp>
#include <weft/cpu/log_sum_exp.hpp>
#include <weft/cpu/map_tile.hpp>
#include <weft/cpu/narrow_folds.hpp>
#include <weft/cpu/outputs_tile.hpp>
#include <weft/cpu/packed_tile.hpp>
#include <weft/cpu/ridden_tile.hpp>
#include <weft/cpu/stage.hpp>
#include <weft/cpu/staggered_chain.hpp>
#include <weft/cpu/static_broadcasts.hpp>

// An unoptimised formula would run dozens of times slower than the engine can interpret it.
#if defined(WEFT_COMPILED) && defined(__GNUC__) && !defined(__OPTIMIZE__) && \
    !defined(WEFT_NO_STEPWISE)
#define WEFT_STEPWISE 1
#include <weft/cpu/stepwise/stepwise.hpp>
#endif

namespace weft::detail {
inline namespace WEFT_ISA {

#if defined(WEFT_STEPWISE)
template <class Program, class Out>
inline constexpr tile_function map_function = &map_stepwise<Program, Out>;
template <class Program, std::uint32_t Repeating, class... Out>
inline constexpr tile_function outputs_function = &outputs_stepwise<Program, Out...>;
template <class Fold, class Program>
inline constexpr tile_function rows_function = &fold_stepwise<Fold, Program, folding::along_rows>;
template <class Fold, class Program>
inline constexpr tile_function columns_function =
    &fold_stepwise<Fold, Program, folding::down_columns>;
#else
template <class Program, class Out>
inline constexpr tile_function map_function = &map_tile<Program, Out>;
template <class Program, class Out>
requires is_packed<Program, Out>
inline constexpr tile_function map_function<Program, Out> = &packed_tile<Program, Out>;
template <class Program, std::uint32_t Repeating, class... Out>
inline constexpr tile_function outputs_function =
    &outputs_tile<Program, Repeating, type_list<Out...>>::run;
template <class Fold, class Program>
inline constexpr tile_function rows_function = fold_functions<Fold, Program>::rows;
template <class Fold, class Program>
inline constexpr tile_function columns_function = fold_functions<Fold, Program>::columns;
#endif

/// Whether some `joined_fold`s are floating, and take groups of one size.
template <class First, class... Others>
inline constexpr bool can_join =
#if !defined(WEFT_STEPWISE)
    First::can_join && ((Others::can_join && Others::group == First::group) && ...);
#else
    false;
#endif

template <class... Folds>
constexpr sweeps_function siblings_function_for() {
  if constexpr (can_join<Folds...>) return &fold_siblings<Folds...>;
  return nullptr;
}

template <class... Links>
constexpr sweeps_function riders_function_for() {
#if !defined(WEFT_STEPWISE)
  return &ridden_tile<Links...>;
#else
  return nullptr;
#endif
}

template <class Program, class Out, static_broadcasts Known>
constexpr tile_function map_function_for() {
#if !defined(WEFT_STEPWISE)
  if constexpr (Known.repeating != 0 && !is_packed<Program, Out>)
    return &map_broadcasts<Program, Out, Known.repeating>;
#endif
  return map_function<Program, Out>;
}

template <class Fold, class Program, static_broadcasts Known>
constexpr stage_code fold_code_for() {
  using T = compute_t<typename Program::value_type>;
  if constexpr (std::is_same_v<Fold, folds::log_sum_exp>) {
    constexpr tile_function map = [] {
      if constexpr (std::is_same_v<typename Program::term, load_term<0, T>>) {
        return tile_function{};
      } else {
        return map_function<Program, T>;
      }
    }();
    return {nullptr, &log_sum_tile<T, Program::operands, map, false>,
            &log_sum_tile<T, Program::operands, map, true>, &merge_log_sums<T>,
            &finish_log_sums<T>};
#if !defined(WEFT_STEPWISE)
  } else if constexpr (Known.repeating != 0 && sizeof(T) >= 4 &&
                       !std::is_same_v<Fold, folds::sample>) {
    return {nullptr, rows_function<Fold, Program>, &fold_broadcasts<Fold, Program, Known>,
            &merge_partials<Fold, T>};
#endif
  } else {
    return {nullptr, rows_function<Fold, Program>, columns_function<Fold, Program>,
            &merge_partials<Fold, T>};
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
