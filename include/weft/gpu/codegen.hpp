// An expression as GPU code, with an entry point for each kernel of its plan. It needs no device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// clang-format off
#include <weft/gpu/tensor.hpp>
#include <weft/gpu/compiler/metal.hpp>
#include <weft/gpu/compiler/ptx.hpp>
#include <weft/gpu/compiler/spirv.hpp>
// clang-format on

namespace weft {
namespace gpu {

struct codegen_options {
  /// By default, the usual one for the language.
  std::optional<gpu::target> target{};
  /// Names each value after its operation, and points at the line that asked for the code.
  bool debug = false;
};

}  // namespace gpu

namespace detail::accel {

/// As a default argument, it is the caller's line.
struct call_site : debug_info {
  call_site(const char* in = __builtin_FILE(), int at = __builtin_LINE()) : debug_info{in, at} {}

  debug_info only_if(bool wanted) const { return wanted ? debug_info(*this) : debug_info{}; }
};

template <class E>
sequence<kernel> kernels_of(std::string_view operation, const E& source, const gpu::target& on) {
  const auto tree = outputs_tree<>::of(source);
  return generate(operation, traced_for<decltype(tree)>(tree), on);
}

}  // namespace detail::accel

namespace gpu {

/// A SPIR-V 1.5 module for Vulkan 1.2.
template <detail::evaluable E>
std::vector<std::uint32_t> spirv(const E& source, const codegen_options& options = {},
                                 const detail::accel::call_site& site = {}) {
  const target on = options.target.value_or(target::vulkan());
  return print_spirv(detail::accel::kernels_of("spirv", source, on), on,
                     site.only_if(options.debug));
}

/// PTX for `sm_80` and later.
template <detail::evaluable E>
std::string ptx(const E& source, const codegen_options& options = {},
                const detail::accel::call_site& site = {}) {
  const target on = options.target.value_or(target::cuda());
  return print_ptx(detail::accel::kernels_of("ptx", source, on), site.only_if(options.debug));
}

/// Metal source, to be compiled with fast maths off.
template <detail::evaluable E>
std::string metal(const E& source, const codegen_options& options = {},
                  const detail::accel::call_site& site = {}) {
  const target on = options.target.value_or(target::metal());
  return print_metal(detail::accel::kernels_of("metal", source, on), site.only_if(options.debug));
}

}  // namespace gpu
}  // namespace weft
