// The contract of an operation that has a kernel of its own, and hands its result to an epilogue
// block by block.
#pragma once

#include <string>

#include <weft/base/function_ref.hpp>
#include <weft/cpu/stage.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A producer puts each axis of its result in one of three groups: rows, columns, and the batch,
/// which has the rest. Within a group, indices count in row-major order.
struct axis_groups {
  axis_set rows = 0;
  axis_set cols = 0;
};

/// Finished values of the stage's type, contiguous along a row. Rows are `stride` elements apart.
struct finished_block {
  index_t batch, row, col, rows, cols;
  const void* values;
  index_t stride;
};

struct producer_request {
  /// The kernel's output, with a stride for each of the producer's axes.
  const bound_operand* out;
  /// The output has the producer's type and overlaps nothing, so it may hold unfinished values.
  bool may_borrow_out;
  /// The epilogue only copies, so a producer that finishes its values in the output can skip it.
  bool only_copies;
  /// Must get every element once. `slot` is below `workers()`, and no other running call has it.
  function_ref<void(const finished_block&, int slot)> epilogue;
  double epilogue_cycles_per_element;
  allowed_threads threads;
};

/// One is made only for a result that is not empty. Making it allocates nothing outside the
/// workspace, and reads no element.
class producer {
 public:
  virtual axis_groups groups() const = 0;
  virtual int workers() const = 0;
  virtual index_t scratch_bytes() const = 0;
  /// `scratch` is aligned to a cache line.
  virtual void run(std::byte* scratch) const = 0;
  /// The choices made at run time, for `explain`.
  virtual std::string describe() const = 0;

 protected:
  producer() = default;
  producer(const producer&) = default;
  producer& operator=(const producer&) = default;
  ~producer() = default;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
