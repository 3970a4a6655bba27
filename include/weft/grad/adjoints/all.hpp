// The gradients of the operations that have loops of their own. Such an operation names its
// *adjoint*, which runs on stored tensors during the backward pass. An adjoint has
//
//   differentiates   a bit for each operand that can get a gradient
//   reads            a bit for each operand whose values it needs, and which is therefore saved
//   reads_result     whether the result is saved too
//   add(op, call)    which adds to `call.gradient<K>()` for each `K` that the call `wants`
//
// `call.seed()` is the gradient of the result. It and the gradients are contiguous, and two
// operands may have the same gradient. `call.operand<K>()` has any strides.
#pragma once

#include <weft/grad/adjoints/attention.hpp>
#include <weft/grad/adjoints/convolution.hpp>
#include <weft/grad/adjoints/gather.hpp>
#include <weft/grad/adjoints/interpolation.hpp>
#include <weft/grad/adjoints/pooling.hpp>
#include <weft/grad/adjoints/scans.hpp>
#include <weft/grad/adjoints/sorting.hpp>
