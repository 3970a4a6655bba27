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

WEFT_NOINLINE WEFT_ENGINE_INLINE bool try_single_tile(const plan_code& code,
                                                      const argument* arguments,
                                                      const destination& dest) {
  return single_tile(code, arguments, dest).run();
}

WEFT_ENGINE_INLINE std::string explain_execution(const plan_code& code, const argument* arguments,
                                                 const destination& dest,
                                                 const eval_options& options) {
  explanation told(*code.steps, arguments);
  execution(code, arguments, options, &told).run("explain", dest);
  return std::move(told).text();
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
