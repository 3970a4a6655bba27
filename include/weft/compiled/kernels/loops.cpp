// Binding, the loops around tile functions, and the stages that pick or order elements.
#include <weft/compiled/instances.hpp>

#include <weft/cpu/concat.hpp>
#include <weft/cpu/lines.hpp>
#include <weft/cpu/log_sum_exp.hpp>
#include <weft/cpu/take.hpp>
#include <weft/eval/execute.inl.hpp>

template struct weft::detail::engine_parts_for<weft::detail::all_parts>;
