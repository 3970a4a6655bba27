// What the copies of a variable share: its values, and the way to its gradient.
#pragma once

#include <weft/grad/history.hpp>

namespace weft::detail {

class variable_state final : public pooled_object {
 public:
  variable_state(tensor_storage values, edge from)
      : gradient(std::move(from)), own_(std::move(values)), elements_(own_.data()) {}

  /// Shows elements of another's block.
  variable_state(storage lender, const void* elements, edge from)
      : gradient(std::move(from)), lender_(std::move(lender)), elements_(elements) {}

  static edge new_leaf() { return {shared<history>(make<leaf_history>(0))}; }

  template <class... Arguments>
  static shared<variable_state> of(Arguments&&... arguments) {
    return shared(make<variable_state>(0, std::forward<Arguments>(arguments)...));
  }

  static shared<variable_state> leaf(tensor_storage values) {
    edge from = new_leaf();
    from.to->version = values.is_shared() ? 1 : 0;
    return of(std::move(values), std::move(from));
  }

  /// A leaf in place of a result that `no_grad` kept from being recorded.
  static shared<variable_state> unrecorded(tensor_storage values) {
    shared<variable_state> state = leaf(std::move(values));
    state->gradient.to->is_unrecorded = true;
    return state;
  }

  void remove_owner() noexcept {
    if (was_last_owner()) destroy(this);
  }

  const edge gradient;

  const void* elements() const { return elements_.load(std::memory_order_acquire); }

  /// The block of its `bytes`, which nobody can change unseen. An argument of `grad` shows the
  /// caller's tensor until this is called.
  const storage& settled(index_t bytes) {
    if (lender_.data() == nullptr) return own_;
    if (!gradient.to->is_leaf()) return lender_;
    const std::scoped_lock guard(*gradient.to->lock);
    if (own_.data() == nullptr && bytes > 0) {
      own_ = {bytes, nullptr};
      elements_ = std::memcpy(own_.data(), elements(), static_cast<std::size_t>(bytes));
    }
    return own_;
  }

  /// Whether a writable view of it may still be about.
  bool is_exposed() const { return gradient.to->version != 0 && own_.is_shared(); }

 private:
  tensor_storage own_;
  const storage lender_;
  std::atomic<const void*> elements_;
};

/// A variable whose values a backward pass will read.
class kept_variable {
 public:
  kept_variable() = default;
  explicit kept_variable(const shared<variable_state>& state)
      : state_(state), version_(state->gradient.to->version) {}

  void check() const {
    if (state_.get() != nullptr) check_unchanged(*state_->gradient.to.get(), version_);
  }

  /// Adds its `elements`, or those that stand in its place if it holds no variable.
  void describe(fingerprint& print, const void* elements, index_t bytes) const {
    if (state_.get() == nullptr || state_->gradient.to->epoch >= print.start)
      return print.add(elements, bytes);
    print.add(reinterpret_cast<std::uintptr_t>(state_.get()));
    print.add(version_);
  }

 private:
  shared<variable_state> state_;
  std::uint64_t version_ = 0;
};

}  // namespace weft::detail
