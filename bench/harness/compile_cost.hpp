// What weft costs the compiler, and what an unoptimised build costs at run time.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "rows.hpp"

namespace bench {

inline constexpr std::array compile_cost_names{
    "compile time/ten expressions",    "compile time, compiled/ten expressions",
    "compiler memory/ten expressions", "compile growth/100 nodes",
    "rebuild, compiled/chat",          "run at -O0, compiled/digits"};

/// Measures the rows whose names are `wanted`. A child's peak memory starts at its parent's, so
/// call this before allocating much.
std::vector<result> compile_costs(const std::function<bool(const std::string&)>& wanted);

}  // namespace bench
