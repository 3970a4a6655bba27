// Work that has been prepared in full, so that it can no longer fail for want of memory.
#pragma once

#include <weft/base/function_ref.hpp>
#include <weft/cpu/stage.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Making one allocates nothing outside the workspace, and touches no element. It can run again
/// after the offsets or the memory of a map's or a fold's operands have changed.
class job {
 public:
  virtual index_t scratch_bytes() const = 0;
  /// `scratch` is aligned to a cache line.
  virtual void run(std::byte* scratch) = 0;

 protected:
  job() = default;
  job(const job&) = default;
  job& operator=(const job&) = default;
  ~job() = default;
};

class nest;
class epilogue;
class ridden_map;
class slab_layout;

/// Is told of each job that an execution makes, which then runs none. With virtual functions here,
/// GCC would compile `explain` into every file.
struct observer {
  function_ref<void(table<bound_stage* const> stages, const nest& loops)> see_nest;
  function_ref<void(table<bound_stage* const> stages, const epilogue& loops)> see_epilogue;
  function_ref<void(table<bound_stage* const> stages, const ridden_map& loop)> see_ridden_map;
  /// The passes of this kernel come next.
  function_ref<void(const slab_layout& slabs, int workers)> see_slabs;
};

struct pass_request {
  table<bound_stage* const> stages;
  /// What the last stage stores to, on its axes: one for each of its outputs, or one for its
  /// result. A fold that is given two leaves both planes of its partial results.
  table<const bound_operand> targets;
  /// No operand overlaps a target.
  bool is_fresh;
  allowed_threads threads;
  const observer* watcher = nullptr;
  /// How many slabs like this one there are.
  index_t slabs = 1;
  /// The target is a slab's buffer, which is about to be read.
  bool is_handed_on = false;
  /// Earlier passes of the slab have just read all its inputs.
  bool reads_again = false;

  const bound_operand& first_target() const {
    const bound_operand* first = targets.begin();
    while (first->bytes == 0) ++first;
    return *first;
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
