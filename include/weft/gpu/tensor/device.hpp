// The device that makes tensors, whatever its driver.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <weft/gpu/tensor/evaluation.hpp>

namespace weft::gpu {

/// What `vulkan_device` and `cuda_device` have in common. Copies name the same device, and any
/// thread may use it.
class device {
 public:
  explicit device(std::shared_ptr<detail::accel::backend> driver) : driver_(std::move(driver)) {}

  const std::string& name() const { return driver_->name; }
  const gpu::target& target() const { return driver_->target; }

  /// Copies a tensor, or the values of an expression that it evaluates on the CPU.
  template <expression E>
  device_tensor<detail::element_t<E>, E::rank> upload(const E& source) const {
    using T = detail::element_t<E>;
    static_assert(!detail::on_device<E>, "weft::upload: the operand is already on a device");
    if constexpr (detail::is_pooled_tensor<E> || detail::is_fixed<E>) {
      device_tensor<T, E::rank> result(driver_, "upload", source.shape());
      if (source.size() == 0) return result;
      const std::lock_guard lock(driver_->mutex);
      driver_->write(result.op.elements->buffer, source.data(), source.size() * detail::size_of<T>);
      return result;
    } else if constexpr (!detail::on_device<E>) {
      static_assert(!detail::carries_gradient<decltype(source)>,
                    "weft: gradients are computed on the CPU; upload detach(x)");
      return upload(weft::eval(detail::without_gradient(source)));
    } else {
      return {};
    }
  }

  template <element T, class... Sizes>
  requires detail::shape_arguments<Sizes...>
  auto empty(const Sizes&... sizes) const {
    return device_tensor<T, detail::rank_given<Sizes...>>(driver_, "empty",
                                                          detail::to_shape(sizes...));
  }
  WEFT_QUALIFIED_OTHER_SIZES(const, empty, (element T, ), (),
                             [this](auto shape) { return this->template empty<T>(shape); });

  template <element T, class... Sizes>
  requires detail::shape_arguments<Sizes...>
  auto zeros(const Sizes&... sizes) const {
    auto result = empty<T>(sizes...);
    result = 0;
    return result;
  }
  WEFT_QUALIFIED_OTHER_SIZES(const, zeros, (element T, ), (),
                             [this](auto shape) { return this->template zeros<T>(shape); });

  /// Waits for all work, and throws if any met a wrong index.
  void synchronize() const {
    const std::lock_guard lock(driver_->mutex);
    driver_->wait();
    driver_->report_errors();
  }

  /// Waits, and gives cached memory back to the driver.
  void trim() const {
    const std::lock_guard lock(driver_->mutex);
    driver_->trim();
  }

  /// Lets the device load these kernels in place of printing and assembling them.
  void use(embedded_kernels kernels) const {
    const std::lock_guard lock(driver_->mutex);
    for (const embedded_kernel& k : kernels) driver_->embedded.emplace(k.fingerprint, k);
  }

  device_stats stats() const {
    const std::lock_guard lock(driver_->mutex);
    return driver_->stats;
  }

  friend detail::accel::backend& backend_of(const device& d) { return *d.driver_; }

 private:
  std::shared_ptr<detail::accel::backend> driver_;
};

}  // namespace weft::gpu
