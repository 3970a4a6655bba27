// Tensors in a device's memory, and the device that makes them.
#pragma once

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <weft/core.hpp>
#include <weft/gpu/runtime/execution.hpp>

namespace weft {
namespace detail::accel {

/// Row-major elements that fill a buffer from its start.
template <class T, std::size_t Rank>
struct device_leaf {
  static constexpr auto facts = node_facts{.kind = node_kind::leaf, .is_on_device = true};

  shared_memory elements;

  const shared_memory* data() const { return &elements; }
  static const shape_t<0>& strides() {
    static constexpr shape_t<0> unused{};
    return unused;
  }
};

template <class T, std::size_t Rank>
using leaf_node = node<device_leaf<T, Rank>, T, all_sizes<Rank, sizes<>>>;

template <class X>
extents extents_of(const X& x) {
  return {x.stored_shape().data(), rank_of<X>};
}

/// The memory that a device tensor, or a view of one, stands for.
template <class Op, class T, class Sizes, class... Operand>
place place_of(const node<Op, T, Sizes, Operand...>& x) {
  if constexpr (Op::facts.kind == node_kind::leaf) {
    return row_major_place(dtype_of<T>, extents_of(x), x.op.elements);
  } else {
    place inner = place_of(child_at<0>(x.children));
    if constexpr (Op::facts.kind == node_kind::view) {
      return viewed(inner, Op::facts.targets, x.op.starts.begin(), x.op.steps.begin(),
                    extents_of(x));
    } else {
      const extents& from = inner.shape;
      if (!is_row_major(from.sizes.begin(), inner.strides.begin(), from.rank)) {
        fail<shape_error>(
            "reshape",
            {"cannot assign through ", {from.sizes.begin(), from.rank}, ": it is not contiguous"});
      }
      try_reshape(inner, extents_of(x));
      return inner;
    }
  }
}

/// A tree with its arguments, which point into it.
template <class Tree>
struct traced_tree {
  using Planned = planned_for<Tree>;
  static constexpr bool has_scalar = has_scalar_function(Planned::value);
  static_assert(!has_scalar, "weft::elementwise_scalar runs only on the CPU; use elementwise");
  static_assert(has_scalar || traced_plan<Planned>::runs_on_devices,
                "weft: packed and quantized weights are for the CPU; upload the plain tensor");

  list<argument, Planned::node_count> arguments;

  explicit traced_tree(const Tree& tree) : arguments(arguments_of(tree)) {}
  operator formula() const {
    return {&Planned::value, traced_plan<Planned>::code, arguments.begin()};
  }
};

template <class X>
using traced_for = traced_tree<node_t<const X&>>;

/// Whether `Source` can be written to `Dest`. If not, compilation stops with a sentence.
template <class Dest, class Source>
constexpr bool check_assignment() {
  using Tree = node_t<decltype(hold_as<element_t<Dest>>(std::declval<const Source&>()))>;
  constexpr dtype from = dtype_of<element_t<decltype(hold_as<Source>(std::declval<Source>()))>>;
  constexpr bool is_apart = on_device<Dest> && !has_host_operand(planned_for<Tree>::value);
  constexpr bool is_writable = is_writable_node<Dest> || !on_device<Dest>;
  constexpr bool fits = may_broadcast_to(shape_of<Tree>, shape_of<Dest>);
  constexpr bool keeps_values = assignable(from, dtype_of<element_t<Dest>>) ||
                                (scalar<Source> && kind_of(from) != type_kind::floating);
  static_assert(is_apart, "weft: cannot mix host and device tensors; use upload or to_host");
  static_assert(is_writable, "weft: the destination is read-only");
  static_assert(fits, "weft: the static sizes cannot broadcast to the destination's");
  static_assert(keeps_values, "weft: this assignment can lose values; use cast<T>(x)");
  return is_apart && is_writable && fits && keeps_values;
}

}  // namespace detail::accel

namespace gpu {

/// Row-major elements in a device's memory, with run-time sizes. It is a value, as `tensor` is: a
/// copy is deep, and an expression or view keeps its storage alive. It keeps its device alive too.
template <class T, std::size_t Rank>
class device_tensor : public detail::accel::leaf_node<T, Rank> {
  using base = detail::accel::leaf_node<T, Rank>;

 public:
  /// On no device, until it is assigned to.
  device_tensor() : base({}, {}) {}

  /// Leaves the elements unset.
  device_tensor(const std::shared_ptr<detail::accel::backend>& on, std::string_view operation,
                const detail::shape_t<Rank>& shape)
      : base(shape,
             {std::make_shared<detail::accel::memory>(
                 on, operation, detail::checked_count(operation, shape) * detail::size_of<T>)}) {}

  device_tensor(const device_tensor& other) : device_tensor() { *this = other; }
  device_tensor(device_tensor&&) noexcept = default;
  ~device_tensor() = default;

  template <expression E>
  device_tensor(const E& source) : device_tensor() {
    assign("eval", source);
  }

  device_tensor& operator=(device_tensor&&) noexcept = default;

  device_tensor& operator=(const device_tensor& other) {
    if (other.op.elements == nullptr) return *this = device_tensor();
    if (this != &other) assign("operator=", other);
    return *this;
  }

  /// Keeps the storage if the shape stays, and else resizes.
  template <expression E>
  device_tensor& operator=(const E& source) {
    assign("operator=", source);
    return *this;
  }

  /// Fills the tensor.
  template <scalar S>
  device_tensor& operator=(S value) {
    detail::device_evaluator<S>::assign("operator=", *this, value);
    return *this;
  }

 private:
  template <class E>
  void assign(std::string_view operation, const E& source) {
    if constexpr (detail::check_conversion<T, typename base::sizes_type, E>() &&
                  detail::accel::check_assignment<device_tensor, E>()) {
      const auto& tree = detail::to_node(source);
      const detail::accel::traced_for<E> traced(tree);
      const auto on = detail::accel::device_of(operation, traced);
      const bool keeps_storage = this->op.elements != nullptr && this->op.elements->owner == on &&
                                 this->shape() == source.shape();
      device_tensor resized;
      if (!keeps_storage) resized = device_tensor(on, operation, source.shape());
      detail::accel::execute(operation, traced,
                             detail::accel::place_of(keeps_storage ? *this : resized));
      if (!keeps_storage) *this = std::move(resized);
    }
  }
};

}  // namespace gpu

namespace detail {

template <class T, std::size_t Rank>
inline constexpr bool is_writable_node<gpu::device_tensor<T, Rank>> = true;

template <class X>
inline constexpr bool is_device_tensor = false;
template <class T, std::size_t Rank>
inline constexpr bool is_device_tensor<gpu::device_tensor<T, Rank>> = true;

}  // namespace detail

/// Evaluates on the operands' device, and leaves the result there. It does not wait.
template <expression E>
requires detail::on_device<E>
auto eval(const E& source, const eval_options& /*options*/ = {}) {
  return gpu::device_tensor<detail::element_t<E>, E::rank>(source);
}

/// Waits for the device, and copies the values. A wrong index in earlier work is thrown here.
template <expression E>
tensor<detail::element_t<E>, E::rank> to_host(const E& source) {
  using T = detail::element_t<E>;
  static_assert(detail::on_device<E>, "weft::to_host: the operand is not on a device");
  if constexpr (!detail::on_device<E>) {
    return {};
  } else if constexpr (!detail::is_device_tensor<E>) {
    return to_host(gpu::device_tensor<T, E::rank>(source));
  } else {
    if (source.op.elements == nullptr) {
      detail::fail<device_error>("to_host", {"the tensor is on no device"});
    }
    tensor<T, E::rank> result({"to_host"}, source.shape());
    detail::accel::backend& device = *source.op.elements->owner;
    const std::lock_guard lock(device.mutex);
    device.report_errors();
    if (result.size() > 0) {
      device.read(source.op.elements->buffer, result.data(), result.size() * detail::size_of<T>);
    }
    return result;
  }
}

template <class Source>
struct detail::device_evaluator {
  template <class Dest>
  static void assign(std::string_view operation, Dest& dest, const Source& source) {
    if constexpr (constexpr bool is_apart = on_device<Dest>; !is_apart) {
      // Said here, since a call would add three lines to the compiler's message.
      static_assert(is_apart, "weft: cannot mix host and device tensors; use upload or to_host");
    } else if constexpr (accel::check_assignment<Dest, Source>()) {
      const auto& held = hold_as<element_t<Dest>>(source);
      const auto& tree = detail::to_node(held);
      check_broadcasts_to(operation, tree.stored_shape().data(), rank_of<decltype(tree)>,
                          dest.stored_shape().data(), rank_of<Dest>);
      accel::execute(operation, accel::traced_for<decltype(tree)>(tree), accel::place_of(dest));
    }
  }

  template <class T>
  static T item(const Source& source) {
    return *weft::to_host(source).data();
  }

  template <int Axis, class Dest, class Indices>
  static void update(std::string_view operation, Dest& dest, const Indices& indices,
                     const Source& source, bool adds) {
    constexpr bool fits = is_axis(Axis, rank_of<Dest>) && rank_of<Indices> == 1 &&
                          integer_element<element_t<Indices>>;
    constexpr bool is_apart = !accel::has_host_operand(planned_for<Indices>::value);
    static_assert(fits,
                  "weft::index_copy, index_add: needs an axis, and integer indices of rank 1");
    static_assert(is_apart, "weft: cannot mix host and device tensors; use upload or to_host");
    if constexpr (fits && is_apart && accel::check_assignment<Dest, Source>()) {
      const auto& held = hold_as<element_t<Dest>>(source);
      const auto& tree = detail::to_node(held);
      accel::update_by_index(operation, accel::place_of(dest), resolve_axis(Axis, rank_of<Dest>),
                             accel::traced_for<Indices>(indices),
                             accel::traced_for<decltype(tree)>(tree), adds);
    }
  }
};

template <int Axis = 0, detail::on_device Dest, expression Indices, detail::assign_source Source>
void index_copy(Dest&& dest, const Indices& indices, const Source& source) {
  detail::device_evaluator<Source>::template update<Axis>("index_copy", dest, indices, source,
                                                          false);
}

template <int Axis = 0, detail::on_device Dest, expression Indices, detail::assign_source Source>
void index_add(Dest&& dest, const Indices& indices, const Source& source) {
  detail::device_evaluator<Source>::template update<Axis>("index_add", dest, indices, source, true);
}

/// The launches that evaluating it would make, with their threads.
template <expression E>
requires detail::on_device<E> std::string explain(const E& source,
                                                  const eval_options& /*options*/ = {}) {
  const auto& tree = detail::to_node(source);
  return detail::accel::describe_launches(detail::accel::traced_for<E>(tree));
}

template <detail::assign_target Dest, expression E>
requires detail::on_device<Dest> || detail::on_device<E> std::string explain(
    const Dest& /*dest*/, const E& /*source*/, const eval_options& /*options*/ = {}) {
  static_assert(sizeof(E) == 0, "weft::explain: on a device, leave the destination out");
  return {};
}

template <int Axis = -1, expression X>
requires detail::on_device<X>
void top_k(const X& /*x*/, index_t /*k*/, const eval_options& /*options*/ = {}) {
  static_assert(sizeof(X) == 0, "weft::top_k runs only on the CPU; use to_host, or argsort");
}

namespace gpu {

using weft::to_host;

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
      return upload(weft::eval(source));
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

  template <element T, class... Sizes>
  requires detail::shape_arguments<Sizes...>
  auto zeros(const Sizes&... sizes) const {
    auto result = empty<T>(sizes...);
    result = 0;
    return result;
  }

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

}  // namespace gpu
}  // namespace weft

#pragma pop_macro("max")
#pragma pop_macro("min")
