// Devices through Vulkan 1.2. It needs Vulkan's headers, and loads the driver at run time.
#pragma once

#include <memory>

// clang-format off
#include <weft/gpu/codegen.hpp>
#include <weft/gpu/runtime/vulkan_backend.hpp>
// clang-format on

namespace weft::gpu {

class vulkan_device : public device {
 public:
  vulkan_device() : vulkan_device(vulkan_options{}) {}
  explicit vulkan_device(const vulkan_options& options)
      : device(std::make_shared<detail::accel::vulkan_backend>(options)) {}
};

}  // namespace weft::gpu
