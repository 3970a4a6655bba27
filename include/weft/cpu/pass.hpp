// Starts one pass over memory, or tells an observer what it would do.
#pragma once

#include <string_view>

#include <weft/cpu/epilogue.hpp>
#include <weft/cpu/nest.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Is told of each pass that an execution would make. With one, no element is read or written.
class observer {
 public:
  virtual void see(table<stage* const> stages, const nest& loops) = 0;
  virtual void see(table<stage* const> stages, const epilogue& loops) = 0;
  /// A choice that the plan could not make.
  virtual void note(std::string_view choice) = 0;

 protected:
  observer() = default;
  observer(const observer&) = default;
  observer& operator=(const observer&) = default;
  ~observer() = default;
};

struct pass_request {
  table<stage* const> stages;
  /// Has a stride for each axis of the last stage.
  const operand* out;
  /// No operand overlaps the output.
  bool is_fresh;
  thread_pool* pool;
  observer* watcher;
};

template <class Loops>
void launch(workspace& space, const pass_request& pass, Loops& loops) {
  if (pass.watcher != nullptr) {
    pass.watcher->see(pass.stages, loops);
  } else {
    loops.run(space.bytes(loops.scratch_bytes()));
  }
}

WEFT_NOINLINE inline void run_nest(workspace& space, const pass_request& pass,
                                   fold_geometry_function for_folds, int most_workers) {
  const workspace::scope scope(space);
  nest loops(space, pass.stages, *pass.out, pass.is_fresh, for_folds, pass.pool, most_workers);
  launch(space, pass, loops);
}

inline void run_producer(workspace& space, const pass_request& pass) {
  const workspace::scope scope(space);
  epilogue loops(space, pass.stages, *pass.out, pass.is_fresh, pass.pool);
  launch(space, pass, loops);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
