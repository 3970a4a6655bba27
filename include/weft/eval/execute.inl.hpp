#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <weft/cpu/explanation.hpp>
#include <weft/cpu/joined_passes.hpp>
#include <weft/cpu/pieces.hpp>
#include <weft/cpu/small_pass.hpp>
#include <weft/eval/execute.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <part_set Needs>
constexpr engine_parts gather_parts() {
  engine_parts parts;
  if constexpr ((Needs & 1) != 0) parts.copiers[0] = &copy_box<1>;
  if constexpr ((Needs & 2) != 0) parts.copiers[1] = &copy_box<2>;
  if constexpr ((Needs & 4) != 0) parts.copiers[2] = &copy_box<4>;
  if constexpr ((Needs & 8) != 0) parts.copiers[3] = &copy_box<8>;
  if constexpr ((Needs & 16) != 0) parts.copiers[4] = &copy_pairs<8>;
  if constexpr ((Needs & reshape_part) != 0) parts.make_row_major_picker = &make_row_major_picker;
  if constexpr ((Needs & producer_part) != 0) parts.make_epilogue = &make_epilogue;
  if constexpr ((Needs & concat_part) != 0) parts.make_pieces = &make_pieces;
  if constexpr ((Needs & fold_part) != 0) parts.fold_geometry = &fold_geometry;
  if constexpr ((Needs & slab_part) != 0) parts.run_joined = &run_joined;
  return parts;
}

template <part_set Needs>
constinit const engine_parts engine_parts_for<Needs>::value = gather_parts<Needs>();

WEFT_NOINLINE WEFT_ENGINE_INLINE void execute(std::string_view operation, const plan_code& code,
                                              const runtime_node* runtime_nodes,
                                              const destination* dests,
                                              const eval_options& options) {
  execution(operation, code, runtime_nodes, dests, options).run();
}

template <int PlainStages>
WEFT_NOINLINE WEFT_FLATTEN void execute_small(std::string_view operation, const plan_code& code,
                                              const runtime_node* runtime_nodes,
                                              const destination* dests,
                                              const eval_options& options) {
  // The short cut keeps temporaries on the stack, and not where the caller asked.
  const bool may_try =
      PlainStages > 0 || options.memory == nullptr || code.planned->passes.size == 1;
  if (!may_try || !small_pass<PlainStages>(code, runtime_nodes, dests).run())
    execute(operation, code, runtime_nodes, dests, options);
}

WEFT_ENGINE_INLINE std::string explain_execution(const plan_code& code,
                                                 const runtime_node* runtime_nodes,
                                                 const destination* dests,
                                                 const eval_options& options) {
  explanation told(*code.planned, runtime_nodes);
  const auto see = [&](const auto&... what) { told.see(what...); };
  const auto note = [&](std::string_view choice) { told.note(choice); };
  const observer watcher{see, see, see, see};
  execution("explain", code, runtime_nodes, dests, options, &watcher, note).run();
  return std::move(told).text();
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
