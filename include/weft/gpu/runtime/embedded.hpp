// Kernels that `weft_embed_kernels` put into a program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::gpu {

struct embedded_kernel {
  /// Of the kernel before it was printed.
  std::uint64_t fingerprint;
  const std::uint32_t* code;
  std::size_t bytes;
};

using embedded_kernels = std::span<const embedded_kernel>;

}  // namespace weft::gpu
