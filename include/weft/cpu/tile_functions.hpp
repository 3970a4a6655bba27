// Chooses the tile functions of a stage: compiled for its formula, or interpreted.
#pragma once

#include <weft/cpu/fold_tile.hpp>
#include <weft/cpu/map_tile.hpp>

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
template <class Fold, class Program>
inline constexpr tile_function rows_function = &fold_stepwise<Fold, Program, folding::along_rows>;
template <class Fold, class Program>
inline constexpr tile_function columns_function =
    &fold_stepwise<Fold, Program, folding::down_columns>;
#else
template <class Program, class Out>
inline constexpr tile_function map_function = &map_tile<Program, Out>;
template <class Fold, class Program>
inline constexpr tile_function rows_function = fold_functions<Fold, Program>::rows;
template <class Fold, class Program>
inline constexpr tile_function columns_function = fold_functions<Fold, Program>::columns;
#endif

}  // namespace WEFT_ISA
}  // namespace weft::detail
