// The numbers that the SPIR-V specification assigns.
#pragma once

#include <cstdint>

namespace weft::detail::accel::spv {
// clang-format off
enum opcode : std::uint32_t {
  source = 3, name = 5, string = 7, line = 8, import = 11, extended = 12, memory_model = 14,
  entry_point = 15, execution_mode = 16, capability = 17, type_void = 19, type_bool = 20,
  type_int = 21, type_float = 22, type_vector = 23, type_array = 28, type_runtime_array = 29,
  type_struct = 30, type_pointer = 32, type_function = 33, constant_true = 41, constant_false = 42,
  constant = 43, function = 54, function_end = 56, variable = 59, load = 61, store = 62,
  access_chain = 65, decorate = 71, member_decorate = 72, construct = 80, extract = 81,
  f_to_u = 109, f_to_s = 110, s_to_f = 111, u_to_f = 112, u_convert = 113,
  f_convert = 115, bitcast = 124, s_negate = 126, f_negate = 127, i_add = 128, f_add = 129,
  i_sub = 130, f_sub = 131, i_mul = 132, f_mul = 133, u_div = 134, f_div = 136,
  logical_not_equal = 165, logical_or = 166, logical_and = 167, logical_not = 168, select = 169,
  i_equal = 170, u_less = 176, s_less = 177, u_less_equal = 178, s_less_equal = 179, f_equal = 180,
  f_less = 184, f_less_equal = 188, shift_right = 194, shift_right_signed = 195, shift_left = 196,
  bit_or = 197, bit_xor = 198, bit_and = 199, bit_not = 200, barrier = 224, atomic_and = 240,
  atomic_or = 241, loop_merge = 246, selection_merge = 247, label = 248, branch = 249,
  branch_if = 250, return_void = 253, shuffle_xor = 346
};
inline constexpr std::uint32_t
    // Capabilities
    shader = 1, float64 = 10, int64 = 11, subgroups = 61, shuffles = 65, storage16 = 4433,
    storage8 = 4448, denormals = 4464, special_values = 4466,
    // Execution modes
    local_size = 17, keep_denormals = 4459, keep_special_values = 4461,
    // Storage classes
    input = 1, workgroup = 4, local = 7, storage_buffer = 12,
    // Decorations
    block = 2, array_stride = 6, built_in = 11, aliased = 20, non_writable = 24, binding = 33,
    descriptor_set = 34, offset = 35, no_contraction = 42,
    // Built-in values
    group_count = 24, group_id = 26, thread_id = 27,
    // Scopes, and the ordering of a barrier
    device_scope = 1, group_scope = 2, subgroup_scope = 3, orders_shared_memory = 0x108,
    // GLSL.std.450
    round_even = 2, trunc = 3, f_abs = 4, s_abs = 5, floor = 8, ceil = 9, sqrt = 31, u_min = 38,
    s_min = 39, u_max = 41, s_max = 42, fma = 50, pack_half = 58, unpack_half = 62;
// clang-format on
}  // namespace weft::detail::accel::spv
