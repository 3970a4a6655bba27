// What the programs in bench/compile/ cost the compiler.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "rows.hpp"

namespace bench {

/// Measures the rows whose names are `wanted`. A child's peak memory starts at its parent's, so
/// call this before allocating much.
std::vector<result> compile_costs(const std::function<bool(const std::string&)>& wanted);

}  // namespace bench
