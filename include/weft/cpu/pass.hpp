// Starts one pass over memory, or tells an observer what it would do.
#pragma once

#include <string_view>

#include <weft/base/function_ref.hpp>
#include <weft/cpu/epilogue.hpp>
#include <weft/cpu/nest.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Is told of each pass that an execution would make. With one, no element is read or written.
/// With virtual functions here, GCC would compile `explain` into every file.
struct observer {
  function_ref<void(table<stage* const> stages, const nest& loops)> see_nest;
  function_ref<void(table<stage* const> stages, const epilogue& loops)> see_epilogue;
  /// A choice that the plan could not make.
  function_ref<void(std::string_view choice)> note;
};

struct pass_request {
  table<stage* const> stages;
  /// Has a stride for each axis of the last stage.
  const operand* out;
  /// No operand overlaps the output.
  bool is_fresh;
  thread_pool* pool;
  const observer* watcher;
};

WEFT_NOINLINE inline void run_nest(workspace& space, const pass_request& pass,
                                   fold_geometry_function for_folds, int most_workers) {
  const workspace::scope scope(space);
  nest loops(space, pass.stages, *pass.out, pass.is_fresh, for_folds, pass.pool, most_workers);
  if (pass.watcher != nullptr) return pass.watcher->see_nest(pass.stages, loops);
  loops.run(space.bytes(loops.scratch_bytes()));
}

inline void run_producer(workspace& space, const pass_request& pass) {
  const workspace::scope scope(space);
  epilogue loops(space, pass.stages, *pass.out, pass.is_fresh, pass.pool);
  if (pass.watcher != nullptr) return pass.watcher->see_epilogue(pass.stages, loops);
  loops.run(space.bytes(loops.scratch_bytes()));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
