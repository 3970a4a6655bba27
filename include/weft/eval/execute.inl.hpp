#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <weft/eval/execute.hpp>
#include <weft/eval/execution.hpp>
#include <weft/eval/explanation.hpp>
#include <weft/eval/single_tile.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <part_set Needs>
constinit const engine_parts engine_parts_for<Needs>::value = gather_parts<Needs>();

WEFT_NOINLINE WEFT_ENGINE_INLINE void execute(std::string_view operation, const plan_code& code,
                                              const argument* arguments, const destination& dest,
                                              const eval_options& options) {
  execution(code, arguments, options, nullptr).run(operation, dest);
}

WEFT_NOINLINE WEFT_ENGINE_INLINE void execute_small(std::string_view operation,
                                                    const plan_code& code,
                                                    const argument* arguments,
                                                    const destination& dest,
                                                    const eval_options& options) {
  if (!single_tile(code, arguments, dest).run()) execute(operation, code, arguments, dest, options);
}

WEFT_ENGINE_INLINE std::string explain_execution(const plan_code& code, const argument* arguments,
                                                 const destination& dest,
                                                 const eval_options& options) {
  explanation told(*code.steps, arguments);
  const auto see = [&](table<stage* const> stages, const auto& loops) { told.see(stages, loops); };
  const auto note = [&](std::string_view choice) { told.note(choice); };
  const observer watcher{see, see, note};
  execution(code, arguments, options, &watcher).run("explain", dest);
  return std::move(told).text();
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
