// The Vulkan functions that weft calls, and the choice of a device.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <vulkan/vulkan_core.h>

#include <weft/gpu/compiler/target.hpp>
#include <weft/gpu/runtime/shared_library.hpp>

namespace weft::gpu {

struct vulkan_options {
  /// Among the devices that have Vulkan 1.2. By default a discrete GPU, then an integrated one.
  int index = -1;
  /// A part of the device's name.
  std::string name{};
  /// Changes what the device is taken to have, before any kernel is made.
  void (*adjust)(target&) = nullptr;
#if defined(_WIN32)
  std::string loader = "vulkan-1.dll";
#elif defined(__APPLE__)
  std::string loader = "libvulkan.1.dylib";
#else
  std::string loader = "libvulkan.so.1";
#endif
};

}  // namespace weft::gpu

namespace weft::detail::accel {

struct vulkan_api {
  shared_library library;

#define WEFT_VULKAN_FUNCTION(name) PFN_vk##name name = library["vk" #name]
  WEFT_VULKAN_FUNCTION(CreateInstance);
  WEFT_VULKAN_FUNCTION(DestroyInstance);
  WEFT_VULKAN_FUNCTION(EnumeratePhysicalDevices);
  WEFT_VULKAN_FUNCTION(GetPhysicalDeviceProperties);
  WEFT_VULKAN_FUNCTION(GetPhysicalDeviceProperties2);
  WEFT_VULKAN_FUNCTION(GetPhysicalDeviceFeatures2);
  WEFT_VULKAN_FUNCTION(GetPhysicalDeviceMemoryProperties);
  WEFT_VULKAN_FUNCTION(GetPhysicalDeviceQueueFamilyProperties);
  WEFT_VULKAN_FUNCTION(CreateDevice);
  WEFT_VULKAN_FUNCTION(DestroyDevice);
  WEFT_VULKAN_FUNCTION(DeviceWaitIdle);
  WEFT_VULKAN_FUNCTION(GetDeviceQueue);
  WEFT_VULKAN_FUNCTION(QueueSubmit);
  WEFT_VULKAN_FUNCTION(CreateBuffer);
  WEFT_VULKAN_FUNCTION(DestroyBuffer);
  WEFT_VULKAN_FUNCTION(GetBufferMemoryRequirements);
  WEFT_VULKAN_FUNCTION(AllocateMemory);
  WEFT_VULKAN_FUNCTION(FreeMemory);
  WEFT_VULKAN_FUNCTION(BindBufferMemory);
  WEFT_VULKAN_FUNCTION(MapMemory);
  WEFT_VULKAN_FUNCTION(CreateShaderModule);
  WEFT_VULKAN_FUNCTION(DestroyShaderModule);
  WEFT_VULKAN_FUNCTION(CreateDescriptorSetLayout);
  WEFT_VULKAN_FUNCTION(DestroyDescriptorSetLayout);
  WEFT_VULKAN_FUNCTION(CreatePipelineLayout);
  WEFT_VULKAN_FUNCTION(DestroyPipelineLayout);
  WEFT_VULKAN_FUNCTION(CreateComputePipelines);
  WEFT_VULKAN_FUNCTION(DestroyPipeline);
  WEFT_VULKAN_FUNCTION(CreateDescriptorPool);
  WEFT_VULKAN_FUNCTION(ResetDescriptorPool);
  WEFT_VULKAN_FUNCTION(DestroyDescriptorPool);
  WEFT_VULKAN_FUNCTION(AllocateDescriptorSets);
  WEFT_VULKAN_FUNCTION(UpdateDescriptorSets);
  WEFT_VULKAN_FUNCTION(CreateCommandPool);
  WEFT_VULKAN_FUNCTION(DestroyCommandPool);
  WEFT_VULKAN_FUNCTION(AllocateCommandBuffers);
  WEFT_VULKAN_FUNCTION(BeginCommandBuffer);
  WEFT_VULKAN_FUNCTION(EndCommandBuffer);
  WEFT_VULKAN_FUNCTION(CmdPipelineBarrier);
  WEFT_VULKAN_FUNCTION(CmdCopyBuffer);
  WEFT_VULKAN_FUNCTION(CmdBindPipeline);
  WEFT_VULKAN_FUNCTION(CmdBindDescriptorSets);
  WEFT_VULKAN_FUNCTION(CmdDispatch);
  WEFT_VULKAN_FUNCTION(CreateFence);
  WEFT_VULKAN_FUNCTION(DestroyFence);
  WEFT_VULKAN_FUNCTION(ResetFences);
  WEFT_VULKAN_FUNCTION(GetFenceStatus);
  WEFT_VULKAN_FUNCTION(WaitForFences);
#undef WEFT_VULKAN_FUNCTION
};

template <class Structure>
Structure described(VkStructureType type, void* next = nullptr) {
  Structure s{};
  s.sType = type;
  s.pNext = next;
  return s;
}

inline void check(VkResult result, const char* doing) {
  if (result >= VK_SUCCESS) return;
  const char* why = result == VK_ERROR_DEVICE_LOST            ? "the device is lost"
                    : result == VK_ERROR_OUT_OF_DEVICE_MEMORY ? "the device is out of memory"
                    : result == VK_ERROR_OUT_OF_HOST_MEMORY   ? "the host is out of memory"
                    : result == VK_ERROR_INCOMPATIBLE_DRIVER  ? "there is no driver"
                    : result == VK_ERROR_FEATURE_NOT_PRESENT  ? "a feature is missing"
                                                              : "the driver refused";
  fail<device_error>("vulkan_device",
                     {"cannot ", doing, ": ", why, " (VkResult ", static_cast<int>(result), ")"});
}

inline VkPhysicalDevice choose_device(const vulkan_api& vk, VkInstance instance,
                                      const gpu::vulkan_options& options) {
  std::uint32_t count = 0;
  if (vk.EnumeratePhysicalDevices(instance, &count, nullptr) < VK_SUCCESS) count = 0;
  std::vector<VkPhysicalDevice> all(count);
  if (count > 0) check(vk.EnumeratePhysicalDevices(instance, &count, all.data()), "list devices");
  VkPhysicalDevice best = VK_NULL_HANDLE;
  int best_score = -1;
  int index = -1;
  std::string names;
  for (VkPhysicalDevice candidate : all) {
    VkPhysicalDeviceProperties p;
    vk.GetPhysicalDeviceProperties(candidate, &p);
    if (p.apiVersion < VK_API_VERSION_1_2) continue;
    append(names, {++index == 0 ? "" : ", ", index, ": ", p.deviceName});
    const int score = p.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 2
                      : p.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU        ? 0
                                                                           : 1;
    if (score > best_score && (options.index < 0 || options.index == index) &&
        std::string_view(p.deviceName).find(options.name) != std::string_view::npos) {
      best = candidate;
      best_score = score;
    }
  }
  if (index < 0) fail<device_error>("vulkan_device", {"there is no device with Vulkan 1.2"});
  if (best == VK_NULL_HANDLE) {
    fail<device_error>("vulkan_device", {"no device matches the options; there are ", names});
  }
  return best;
}

/// The features that kernels use. Its structures point at each other.
struct vulkan_features {
  VkPhysicalDeviceVulkan12Features v12 = described<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  VkPhysicalDeviceVulkan11Features v11 = described<VkPhysicalDeviceVulkan11Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12);
  VkPhysicalDeviceFeatures2 all =
      described<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11);
};

inline gpu::target describe_device(const vulkan_api& vk, VkPhysicalDevice device,
                                   std::string& name) {
  vulkan_features has;
  vk.GetPhysicalDeviceFeatures2(device, &has.all);
  auto v12 = described<VkPhysicalDeviceVulkan12Properties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  auto v11 = described<VkPhysicalDeviceVulkan11Properties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, &v12);
  auto all =
      described<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v11);
  vk.GetPhysicalDeviceProperties2(device, &all);
  const VkPhysicalDeviceLimits& limits = all.properties.limits;
  name = all.properties.deviceName;
  if (limits.maxComputeWorkGroupInvocations < 256 || limits.maxComputeWorkGroupSize[0] < 256) {
    fail<device_error>("vulkan_device", {name, " lacks a feature: groups of 256 threads"});
  }
  gpu::target on;
  on.has_double = has.all.features.shaderFloat64 != 0;
  on.has_int64 = has.all.features.shaderInt64 != 0;
  on.has_narrow_storage =
      has.v11.storageBuffer16BitAccess != 0 && has.v12.storageBuffer8BitAccess != 0;
  on.keeps_special_values = v12.shaderSignedZeroInfNanPreserveFloat32 != 0 &&
                            (!on.has_double || v12.shaderSignedZeroInfNanPreserveFloat64 != 0);
  on.keeps_subnormals = v12.shaderDenormPreserveFloat32 != 0 &&
                        (!on.has_double || v12.shaderDenormPreserveFloat64 != 0);
  // Vulkan 1.2 does not promise that neighbouring threads fill a subgroup, as they do on these.
  const bool is_software = v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  const bool has_fixed_subgroups = is_software || v12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY ||
                                   v12.driverID == VK_DRIVER_ID_MESA_RADV;
  if (has_fixed_subgroups &&
      (v11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) != 0) {
    on.subgroup_size = static_cast<int>(v11.subgroupSize);
  }
  on.max_buffers = static_cast<int>(lesser(limits.maxPerStageDescriptorStorageBuffers, 256)) - 1;
  on.max_shared_bytes = static_cast<int>(limits.maxComputeSharedMemorySize);
  on.max_buffer_bytes = limits.maxStorageBufferRange / 256 * 256;
  if (v11.maxMemoryAllocationSize < static_cast<VkDeviceSize>(on.max_buffer_bytes)) {
    on.max_buffer_bytes = static_cast<index_t>(v11.maxMemoryAllocationSize);
  }
  if (is_software) on.max_loop_trips = 65000;
  return on;
}

}  // namespace weft::detail::accel
