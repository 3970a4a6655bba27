// Runs a kernel as a map with riders, if its sizes, strides and addresses bear out the plan.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/cpu/execution.hpp>
#include <weft/cpu/ridden_map.hpp>
#include <weft/plan/riders.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class ridden_kernel {
 public:
  ridden_kernel(execution& run, table<const bound_pass> kernel) : run_(run), kernel_(kernel) {}

  /// Does nothing, and returns false, if the kernel must run in another way.
  WEFT_SETUP bool try_to_run() {
    for (const bound_pass& pass : kernel_) {
      if (code_of(pass.root()).riders != 0) map_ = &pass.root();
    }
    if (map_ == nullptr || !find_stages() || !can_write()) return false;
    for (int k = 0; k < stages_.size - 1; ++k) {
      stages_[k]->is_local = false;
      run_.store(*stages_[k], true);
    }
    auto& work = run_.space.make<ridden_map>(pass_request{
        {stages_.items, stages_.size}, run_.targets_of(*map_), run_.is_fresh(*map_), run_.threads});
    if (run_.watcher != nullptr) run_.watcher->see_ridden_map({stages_.items, stages_.size}, work);
    run_.wait(work);
    for (const bound_pass& pass : kernel_) {
      if (&pass.root() != map_ && pass.root().has_outputs())
        run_.run_pass({pass.planned, {&pass.stages.back(), 1}}, false);
    }
    return true;
  }

 private:
  /// Every planned rider must be needed, and by this kernel alone: the job waits for later ones.
  bool find_stages() {
    const std::uint32_t planned = code_of(*map_).riders;
    stages_ = run_.space.array<bound_stage*>(std::popcount(planned) + 1);
    stages_.back() = map_;
    std::uint32_t found = 0;
    for (const bound_pass& pass : kernel_) {
      for (bound_stage* s : pass.stages) {
        if (s->has_outputs()) continue;
        if (!suits(*s) || s->last_reader >= kernel_.end()) return false;
        const std::uint32_t bit = std::uint32_t{1} << s->index;
        stages_[std::popcount(planned & (bit - 1))] = s;
        found |= bit;
      }
    }
    return found == planned && suits(*map_) && count_of(map_->shape, map_->rank) > 1;
  }

  /// An operand that proves to be broadcast is left to the other jobs, which hoist costly maths.
  bool suits(const bound_stage& s) const {
    const plan& p = s.context->planned;
    const std::uint32_t may_repeat =
        single_elements(p, *s.planned) | unforeseen_operands(p, *s.planned);
    for (int k = 0; k < s.operands.size; ++k) {
      const bound_operand& x = s.operands[k];
      const bool repeats = has_bit(may_repeat, k) && distinct_count(x) == 1;
      if (x.is_picked() || (!repeats && !ridden_map::is_one_run(x))) return false;
    }
    return same_sizes(s.shape, s.rank, map_->shape, map_->rank);
  }

  /// The binder has looked at the map's own operands. A rider may also read just the element that
  /// is about to be written, but the other stages run when all have been.
  bool can_write() const {
    for (const bound_output& output : run_.bound().outputs_of(*map_)) {
      if (output.writer != map_ || !ridden_map::is_one_run(output.target)) return false;
      for (const bound_pass& pass : kernel_) {
        for (const bound_stage* s : pass.stages) {
          if (s != map_ && is_spoilt(*s, output.target)) return false;
        }
      }
    }
    return true;
  }

  static bool is_spoilt(const bound_stage& s, const bound_operand& target) {
    for (const bound_operand& x : s.operands) {
      if (!may_read(x, target)) continue;
      if (s.has_outputs() || !ridden_map::is_one_run(x) || !start_together(x, s, target))
        return true;
    }
    return false;
  }

  execution& run_;
  table<const bound_pass> kernel_;
  bound_stage* map_ = nullptr;
  /// As `ridden_map` takes them.
  table<bound_stage*> stages_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
