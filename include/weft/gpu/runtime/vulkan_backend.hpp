// Runs kernels through Vulkan, on one queue.
#pragma once

#include <cstring>
#include <deque>
#include <map>
#include <vector>

#include <weft/gpu/compiler/builder.hpp>
#include <weft/gpu/compiler/spirv.hpp>
#include <weft/gpu/runtime/backend.hpp>
#include <weft/gpu/runtime/vulkan_api.hpp>

namespace weft::detail::accel {

/// Commands collect in a *batch*, with the words and the staged bytes that they need. A batch is
/// reused once its fence says that it has run.
class vulkan_backend final : public backend {
 public:
  explicit vulkan_backend(const gpu::vulkan_options& options)
      : vulkan_backend(shared_library("vulkan_device", options.loader)) {
    // The destructor runs if the rest throws.
    auto application = described<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.pEngineName = "weft";
    application.apiVersion = VK_API_VERSION_1_2;
    auto info = described<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    check(vk_.CreateInstance(&info, nullptr, &instance_), "start Vulkan");
    VkPhysicalDevice physical = choose_device(vk_, instance_, options);
    target = describe_device(vk_, physical, name);
    open(physical);
    target.has_fused_fma = fuses();
    if (options.adjust != nullptr) options.adjust(target);
  }

  ~vulkan_backend() override {
    if (device_ != VK_NULL_HANDLE) {
      vk_.DeviceWaitIdle(device_);
      vk_.DestroyCommandPool(device_, command_pool_, nullptr);
      for (const batch& b : batches_) {
        vk_.DestroyFence(device_, b.done, nullptr);
        vk_.DestroyDescriptorPool(device_, b.descriptors, nullptr);
        destroy(b.staging);
      }
      for (const auto& [id, b] : buffers_) destroy(b);
      for (const pipeline& p : pipelines_) {
        vk_.DestroyPipeline(device_, p.code, nullptr);
        vk_.DestroyPipelineLayout(device_, p.layout, nullptr);
        vk_.DestroyDescriptorSetLayout(device_, p.bindings, nullptr);
      }
      vk_.DestroyDevice(device_, nullptr);
    }
    if (instance_ != VK_NULL_HANDLE) vk_.DestroyInstance(instance_, nullptr);
  }

  void write(handle to, const void* from, index_t bytes) override {
    for (index_t first = 0; first < bytes; first += most_staged) {
      const index_t count = lesser(most_staged, bytes - first);
      const VkBufferCopy part{reserve(count, 0), size(first), size(count)};
      std::memcpy(open_->staging.mapped + part.srcOffset, static_cast<const char*>(from) + first,
                  part.size);
      vk_.CmdCopyBuffer(open_->commands, open_->staging.id, buffers_.at(to).id, 1, &part);
    }
  }

  void read(handle from, void* to, index_t bytes) override {
    for (index_t first = 0; first < bytes; first += most_staged) {
      const index_t count = lesser(most_staged, bytes - first);
      const VkBufferCopy part{size(first), reserve(count, 0), size(count)};
      const buffer& staging = open_->staging;
      vk_.CmdCopyBuffer(open_->commands, buffers_.at(from).id, staging.id, 1, &part);
      wait();
      std::memcpy(static_cast<char*>(to) + first, staging.mapped + part.dstOffset, part.size);
    }
  }

  void launch(handle code, const sequence<handle>& buffers, const sequence<std::int32_t>& words,
              index_t groups) override {
    const pipeline& p = pipelines_[code - 1];
    const VkDeviceSize at = reserve(4 * words.count(), buffers.count() + 1);
    std::memcpy(open_->staging.mapped + at, words.data(), 4 * words.size());
    auto wanted =
        described<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
    wanted.descriptorPool = open_->descriptors;
    wanted.descriptorSetCount = 1;
    wanted.pSetLayouts = &p.bindings;
    VkDescriptorSet set = VK_NULL_HANDLE;
    check(vk_.AllocateDescriptorSets(device_, &wanted, &set), "allocate descriptors");
    std::vector<VkDescriptorBufferInfo> ranges{{open_->staging.id, at, 4 * words.size()}};
    for (const handle b : buffers) ranges.push_back({buffers_.at(b).id, 0, VK_WHOLE_SIZE});
    std::vector<VkWriteDescriptorSet> writes;
    for (std::uint32_t i = 0; i < ranges.size(); ++i) {
      writes.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, i, 0, 1,
                        VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, nullptr, &ranges[i], nullptr});
    }
    vk_.UpdateDescriptorSets(device_, static_cast<std::uint32_t>(writes.size()), writes.data(), 0,
                             nullptr);
    vk_.CmdBindPipeline(open_->commands, VK_PIPELINE_BIND_POINT_COMPUTE, p.code);
    vk_.CmdBindDescriptorSets(open_->commands, VK_PIPELINE_BIND_POINT_COMPUTE, p.layout, 0, 1, &set,
                              0, nullptr);
    // Every kernel ignores the groups that round this rectangle up.
    const index_t rows = ceil_div(groups, 65535);
    vk_.CmdDispatch(open_->commands, static_cast<std::uint32_t>(ceil_div(groups, rows)),
                    static_cast<std::uint32_t>(rows), 1);
  }

  void submit() override {
    if (open_ == nullptr) return;
    batch& b = *std::exchange(open_, nullptr);
    order(b, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    auto info = described<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = 1;
    info.pCommandBuffers = &b.commands;
    VkResult result = vk_.EndCommandBuffer(b.commands);
    if (result == VK_SUCCESS) result = vk_.QueueSubmit(queue_, 1, &info, b.done);
    // What the batch held will never be computed, so nothing that follows can be trusted.
    if (result < VK_SUCCESS) failure_ = result;
    check(result, "submit work");
    running_.push_back(&b);
    ++stats.submissions;
  }

  void wait() override {
    check(failure_, "go on");
    submit();
    ++stats.waits;
    while (!running_.empty()) retire();
  }

 private:
  struct buffer {
    VkBuffer id = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    char* mapped = nullptr;
    index_t bytes = 0;
  };

  struct pipeline {
    VkDescriptorSetLayout bindings = VK_NULL_HANDLE;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    VkPipeline code = VK_NULL_HANDLE;
  };

  struct batch {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkFence done = VK_NULL_HANDLE;
    VkDescriptorPool descriptors = VK_NULL_HANDLE;
    buffer staging;
    index_t bytes_used = 0;
    int descriptors_used = 0;
  };

  static constexpr index_t least_staged = 256 << 10;
  static constexpr index_t most_staged = 4 << 20;
  static constexpr int most_descriptors = 2048;
  static constexpr std::size_t most_running = 64;

  explicit vulkan_backend(const shared_library& loader) : vk_{loader} {}

  static VkDeviceSize size(index_t bytes) { return static_cast<VkDeviceSize>(bytes); }

  void open(VkPhysicalDevice physical) {
    std::uint32_t count = 0;
    vk_.GetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vk_.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    std::uint32_t family = 0;
    while (family < count && (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++family;
    if (family == count) fail<device_error>("vulkan_device", {name, " has no compute queue"});
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    vulkan_features wanted;
    wanted.all.features.shaderFloat64 = target.has_double;
    wanted.all.features.shaderInt64 = target.has_int64;
    wanted.v11.storageBuffer16BitAccess = target.has_narrow_storage;
    wanted.v12.storageBuffer8BitAccess = target.has_narrow_storage;
    auto info = described<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &wanted.all);
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    check(vk_.CreateDevice(physical, &info, nullptr, &device_), "open the device");
    vk_.GetDeviceQueue(device_, family, 0, &queue_);
    vk_.GetPhysicalDeviceMemoryProperties(physical, &memory_types_);
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    check(vk_.CreateCommandPool(device_, &pool, nullptr, &command_pool_), "make a command pool");
  }

  /// Vulkan lets `fma` round twice, and does not say whether it does.
  bool fuses() {
    builder b(target, "vulkan_device");
    b.result.name = "probe";
    b.result.threads = 1;
    b.result.buffers.add({dtype::f32, true});
    const auto input = [&](int word) {
      return bits_as(dtype::f32, b.at(op::argument, dtype::i32, word));
    };
    b.at(op::store, dtype::f32, 0,
         {b.whole(0), b.make(op::fma, dtype::f32, {input(0), input(0), input(1)})});
    index_t bytes = 4;
    const handle out = take("vulkan_device", bytes);
    launch(compile(b.finish(), nullptr), {out},
           {std::bit_cast<std::int32_t>(1 + 0x1p-12F), std::bit_cast<std::int32_t>(-1 - 0x1p-11F)},
           1);
    std::uint32_t rest = 0;
    read(out, &rest, 4);
    give_back(out, bytes);
    return rest != 0;
  }

  // ---- Memory

  /// Of the first memory type that has the `preferred` properties, or else the `required`.
  buffer make_buffer(index_t bytes, VkMemoryPropertyFlags required,
                     VkMemoryPropertyFlags preferred) {
    auto info = described<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = size(bytes);
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    buffer made{.bytes = bytes};
    check(vk_.CreateBuffer(device_, &info, nullptr, &made.id), "make a buffer");
    VkMemoryRequirements needs;
    vk_.GetBufferMemoryRequirements(device_, made.id, &needs);
    VkMemoryAllocateInfo wanted{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, 0};
    for (const VkMemoryPropertyFlags flags : {required, required | preferred}) {
      for (std::uint32_t t = memory_types_.memoryTypeCount; t-- > 0;) {
        const bool suits = (memory_types_.memoryTypes[t].propertyFlags & flags) == flags;
        if (suits && (needs.memoryTypeBits >> t & 1) != 0) wanted.memoryTypeIndex = t;
      }
    }
    VkResult result = vk_.AllocateMemory(device_, &wanted, nullptr, &made.memory);
    if (result != VK_SUCCESS) made.memory = VK_NULL_HANDLE;
    if (result == VK_SUCCESS) result = vk_.BindBufferMemory(device_, made.id, made.memory, 0);
    void* mapped = nullptr;
    if (result == VK_SUCCESS && required != 0) {
      result = vk_.MapMemory(device_, made.memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    }
    made.mapped = static_cast<char*>(mapped);
    if (result == VK_SUCCESS) return made;
    destroy(made);
    if (result == VK_ERROR_DEVICE_LOST) check(result, "allocate memory");
    return {};
  }

  void destroy(const buffer& b) const {
    vk_.DestroyBuffer(device_, b.id, nullptr);
    vk_.FreeMemory(device_, b.memory, nullptr);
  }

  handle allocate(index_t bytes) override {
    const buffer made = make_buffer(bytes, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (made.bytes == 0) return 0;
    buffers_[++last_buffer_] = made;
    return last_buffer_;
  }

  void release(handle id) override {
    destroy(buffers_.at(id));
    buffers_.erase(id);
  }

  // ---- Kernels

  handle compile(const kernel& k, const gpu::embedded_kernel* ready) override {
    pipeline& p = pipelines_.emplace_back();
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (std::uint32_t i = 0; i <= k.buffers.size(); ++i) {
      bindings.push_back(
          {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
    }
    const VkDescriptorSetLayoutCreateInfo set{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
        static_cast<std::uint32_t>(bindings.size()), bindings.data()};
    check(vk_.CreateDescriptorSetLayout(device_, &set, nullptr, &p.bindings), "lay out a kernel");
    const VkPipelineLayoutCreateInfo layout{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &p.bindings, 0, nullptr};
    check(vk_.CreatePipelineLayout(device_, &layout, nullptr, &p.layout), "lay out a kernel");

    std::vector<std::uint32_t> words;
    if (ready == nullptr) words = print_spirv({&k, 1}, target);
    const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                          ready != nullptr ? ready->bytes : 4 * words.size(),
                                          ready != nullptr ? ready->code : words.data()};
    auto info =
        described<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.layout = p.layout;
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.pName = k.name.c_str();
    check(vk_.CreateShaderModule(device_, &source, nullptr, &info.stage.module), "load a kernel");
    const VkResult result =
        vk_.CreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &p.code);
    vk_.DestroyShaderModule(device_, info.stage.module, nullptr);
    check(result, "compile a kernel");
    return pipelines_.size();
  }

  // ---- Batches

  /// Lets what follows see all that came before.
  void order(const batch& b, VkPipelineStageFlags stages, VkAccessFlags accesses) const {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                                  accesses};
    vk_.CmdPipelineBarrier(b.commands,
                           VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                           stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  }

  /// Waits for the oldest batch.
  void retire() {
    check(vk_.WaitForFences(device_, 1, &running_.front()->done, VK_TRUE, ~std::uint64_t{0}),
          "finish work");
    idle_.push_back(running_.front());
    running_.pop_front();
  }

  void add_batch() {
    batch& b = batches_.emplace_back();
    const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               nullptr, command_pool_,
                                               VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    check(vk_.AllocateCommandBuffers(device_, &commands, &b.commands), "make a command buffer");
    const auto fence = described<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO);
    check(vk_.CreateFence(device_, &fence, nullptr, &b.done), "make a fence");
    const VkDescriptorPoolSize sizes{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, most_descriptors};
    const VkDescriptorPoolCreateInfo pool{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, most_descriptors / 2, 1, &sizes};
    check(vk_.CreateDescriptorPool(device_, &pool, nullptr, &b.descriptors), "pool descriptors");
    idle_.push_back(&b);
  }

  void begin_batch(index_t bytes) {
    while (!running_.empty() &&
           (running_.size() >= most_running ||
            vk_.GetFenceStatus(device_, running_.front()->done) != VK_NOT_READY)) {
      retire();
    }
    if (idle_.empty()) add_batch();
    batch& b = *idle_.back();
    if (b.staging.bytes < bytes) {
      destroy(std::exchange(b.staging, {}));
      b.staging =
          make_buffer(bytes > least_staged / 2 ? most_staged + least_staged : least_staged,
                      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                      VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
      if (b.staging.bytes == 0) check(VK_ERROR_OUT_OF_HOST_MEMORY, "stage data");
    }
    check(vk_.ResetFences(device_, 1, &b.done), "reset a fence");
    check(vk_.ResetDescriptorPool(device_, b.descriptors, 0), "reset descriptors");
    auto info = described<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    check(vk_.BeginCommandBuffer(b.commands, &info), "record work");
    b.bytes_used = b.descriptors_used = 0;
    idle_.pop_back();
    open_ = &b;
  }

  /// Opens a batch with room for one more command, and returns the place of its bytes.
  VkDeviceSize reserve(index_t bytes, int descriptors) {
    check(failure_, "go on");
    bytes = round_up(bytes, 256);
    if (open_ != nullptr && (open_->bytes_used + bytes > open_->staging.bytes ||
                             open_->descriptors_used + descriptors > most_descriptors)) {
      submit();
    }
    if (open_ == nullptr) begin_batch(bytes);
    order(*open_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
          VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_READ_BIT |
              VK_ACCESS_TRANSFER_WRITE_BIT);
    open_->descriptors_used += descriptors;
    return size(std::exchange(open_->bytes_used, open_->bytes_used + bytes));
  }

  vulkan_api vk_;
  VkInstance instance_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkPhysicalDeviceMemoryProperties memory_types_{};
  VkResult failure_ = VK_SUCCESS;
  std::map<handle, buffer> buffers_;
  handle last_buffer_ = 0;
  std::vector<pipeline> pipelines_;
  std::deque<batch> batches_;
  std::vector<batch*> idle_;
  std::deque<batch*> running_;
  batch* open_ = nullptr;
};

}  // namespace weft::detail::accel
