// What a device can do. The compiler chooses instructions by it, and refuses what it lacks.
#pragma once

#include <cstdint>

#include <weft/base/index.hpp>

namespace weft::gpu {

struct target {
  bool has_double = true;
  bool has_int64 = true;
  /// Loads and stores of 8 and 16 bits. Without them, stores change a word atomically.
  bool has_narrow_storage = true;
  /// Whether `fma` rounds once. If not, it is built from exact sums and products.
  bool has_fused_fma = true;
  /// Conversions of `f16` that round to nearest and keep subnormals.
  bool has_native_f16 = false;
  /// `min` and `max` instructions that pass NaN on.
  bool has_nan_min_max = false;
  /// Loads and stores of four 32-bit elements.
  bool has_vector_access = true;
  /// SPIR-V: whether a module may ask for infinities, NaN and signed zeros, and for subnormals.
  bool keeps_special_values = true;
  bool keeps_subnormals = false;
  /// How many neighbouring threads can exchange registers; 1 if that is not fixed.
  int subgroup_size = 1;
  int max_buffers = 32;
  int max_argument_words = 4096;
  int max_shared_bytes = 16384;
  index_t max_buffer_bytes = index_t{1} << 34;
  /// How often one thread may repeat loops, where the driver cuts them short.
  index_t max_loop_trips = index_t{1} << 62;
  /// Whether `/` holds for the largest and the smallest divisors. If not, they are scaled first.
  bool divides_by_any_size = false;

  static constexpr target vulkan() { return {}; }

  /// Compute capability 8.0 or later.
  static constexpr target cuda() {
    return {.has_native_f16 = true,
            .has_nan_min_max = true,
            .keeps_subnormals = true,
            .subgroup_size = 32,
            .max_buffers = 128,
            .max_argument_words = 760,
            .max_shared_bytes = 49152,
            .divides_by_any_size = true};
  }

  /// Apple's own GPUs.
  static constexpr target metal() {
    return {.has_double = false,
            .has_native_f16 = true,
            .subgroup_size = 32,
            .max_buffers = 30,
            .max_shared_bytes = 32768};
  }
};

}  // namespace weft::gpu
