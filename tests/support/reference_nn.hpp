// The neural-network operators as plain loops in `double`, written from PyTorch's definitions.
#pragma once

#include <array>

#include "support/reference.hpp"

namespace reference {

/// For the height and the width.
using both = std::array<std::int64_t, 2>;

struct window {
  both kernel{1, 1};
  both stride{1, 1};
  both padding{0, 0};
  both dilation{1, 1};
  bool ceil_mode = false;
};

/// The window's kernel is ignored: it is that of `w`.
array convolved(const array& x, const array& w, window at, std::int64_t groups);

enum class pooling { largest, mean_with_padding, mean_of_image };
array pooled(const array& x, const window& at, pooling kind);
array adaptively_pooled(const array& x, both size);

/// `bias` is added to the scores, and broadcasts to them.
array attended(const array& q, const array& k, const array& v, const array& bias, bool causal,
               double scale);

array rotated(const array& x, const array& positions, const array& frequencies, bool interleaved);

}  // namespace reference
