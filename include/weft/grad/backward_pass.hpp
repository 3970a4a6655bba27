// Runs the statements that a result came from, each after all of its users.
#pragma once

#include <weft/grad/history.hpp>

namespace weft::detail {

class backward_pass {
 public:
  /// Claims and checks the statements. If that throws, nothing has changed.
  backward_pass(history& root, reach how_far) : backward_pass(how_far) {
    if (!runs(root)) return;
    claim(root);
    for (history* found = first_; found != nullptr; found = found->next_found) {
      found->check();
      for (const edge& input : found->inputs) {
        if (!runs(*input.to.get())) continue;
        claim(*input.to.get());
        ++input.to->waiting;
      }
    }
  }

  backward_pass(const backward_pass&) = delete;
  backward_pass& operator=(const backward_pass&) = delete;

  /// A pass that has started spends all its statements, even if it fails.
  ~backward_pass() {
    while (first_ != nullptr) {
      history* const found = std::exchange(first_, first_->next_found);
      if (has_started_) found->release();
      found->waiting = 0;
      found->next_found = nullptr;
      found->claimed_by = has_started_ ? spent(found) : nullptr;
      found->remove_owner();
    }
  }

  /// Calls `f(edge)` for each way out of the statements that it has claimed.
  template <class F>
  void for_each_input(F f) const {
    for (const history* found = first_; found != nullptr; found = found->next_found) {
      for (const edge& input : found->inputs) {
        if (!runs(*input.to.get())) f(input);
      }
    }
  }

  std::uint64_t fingerprint_since(std::uint64_t start) const {
    fingerprint print{start};
    for (const history* found = first_; found != nullptr; found = found->next_found)
      found->describe(print);
    return print.value;
  }

  /// The root must have its gradient.
  void run() {
    has_started_ = true;
    if (first_ != nullptr) first_->next_ready = nullptr;
    for (history* ready = first_; ready != nullptr;) {
      history& now = *std::exchange(ready, ready->next_ready);
      bool has_gradient = false;
      for (const gradient_sum& sum : now.gradients) has_gradient |= sum.is_set();
      if (has_gradient) now.run(how_far_);
      for (const edge& input : now.inputs) {
        if (runs(*input.to.get()) && --input.to->waiting == 0)
          input.to->next_ready = std::exchange(ready, input.to.get());
      }
      now.release();
    }
  }

 private:
  /// Once this has returned, the destructor runs even if the other constructor throws.
  explicit backward_pass(reach how_far) : how_far_(how_far) {}

  static const void* spent(const history* statement) { return statement; }

  bool runs(const history& h) const { return !h.is_leaf() && h.epoch >= how_far_.runs_from; }

  void claim(history& h) {
    const void* holder = nullptr;
    if (!h.claimed_by.compare_exchange_strong(holder, this)) {
      if (holder == this) return;
      fail<grad_error>("backward",
                       {holder == spent(&h)
                            ? "an earlier pass went through these statements, and freed what they "
                              "saved; add the losses and call it once, or detach the older values"
                            : "another backward pass is going through the same statements"});
    }
    h.add_owner();
    (last_ == nullptr ? first_ : last_->next_found) = &h;
    last_ = &h;
  }

  reach how_far_;
  history* first_ = nullptr;
  history* last_ = nullptr;
  bool has_started_ = false;
};

}  // namespace weft::detail
