// Runs a bound plan: decides which stages are needed and which share blocks, owns the temporaries,
// and keeps the destination untouched until nothing can fail.
#pragma once

#include <limits>
#include <memory_resource>
#include <string_view>

#include <weft/cpu/pass.hpp>
#include <weft/eval/bind.hpp>
#include <weft/eval/overlap.hpp>
#include <weft/tensor/assign.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class execution {
 public:
  execution(const plan_code& code, const argument* arguments, const eval_options& options,
            const observer* watcher)
      : code_(code),
        bound_(space_, code, arguments),
        options_(options),
        watcher_(watcher),
        uses_(space_.array<use>(bound_.stages.size)),
        group_{space_.array<stage*>(bound_.stages.size).items, 0} {}

  execution(const execution&) = delete;
  execution& operator=(const execution&) = delete;
  ~execution() {
    while (temporaries_ != nullptr) release(*std::exchange(temporaries_, temporaries_->previous));
  }

  WEFT_SETUP void run(std::string_view operation, const destination& dest) {
    const operand out = bound_.describe(dest.type, dest.shape, dest.rank, dest.data, dest.strides);
    if (count_of(dest.shape, dest.rank) == 0) return;
    for (int axis = 0; axis < dest.rank; ++axis) {
      if (dest.shape[axis] > 1 && out.strides[axis] == 0) {
        fail<shape_error>(operation, {"the destination ",
                                      {dest.shape, dest.rank},
                                      " repeats its elements along axis ",
                                      axis});
      }
    }
    bind_stages(dest, out);
    find_uses();
    for (int k = 0; k < steps().kernels.size; ++k) run_kernel(k, dest, out);
  }

 private:
  struct temporary {
    std::byte* data;
    std::size_t bytes;
    temporary* previous;
  };

  struct use {
    /// The last kernel that reads the stage; `nowhere` if it is not needed.
    int until = nowhere;
    temporary* stored = nullptr;
  };

  const plan& steps() const { return *code_.steps; }
  use& use_of(const stage& s) const { return uses_[static_cast<int>(&s - bound_.stages.items)]; }

  void note(std::string_view choice) const {
    if (watcher_ != nullptr) watcher_->note(choice);
  }

  /// A lone map can loop over a larger destination. Any other plan keeps its own shape.
  void bind_stages(const destination& dest, const operand& out) {
    const graph nodes = steps().nodes;
    const int root = steps().stages[0].node;
    const argument* arguments = bound_.context.arguments;
    if (steps().stages.size > 1) return bound_.bind(arguments[root].shape, nodes[root].shape.rank);
    if (nodes[root].is(node_kind::reshape)) {
      // Reshaping the destination instead lets a transposed operand be read in tiles.
      const int inner = operand_of(nodes, root, 0);
      const index_t* shape = arguments[inner].shape;
      const int rank = nodes[inner].shape.rank;
      per_axis strides = out.strides;
      if (count_of(shape, rank) == count_of(dest.shape, dest.rank) &&
          restride(strides, dest.shape, dest.rank, shape, rank)) {
        return bound_.bind(shape, rank, root);
      }
    }
    bound_.bind(dest.shape, dest.rank);
  }

  // ---- What is needed

  WEFT_NOINLINE void need(const stage& s, int kernel) const {
    use& u = use_of(s);
    u.until = static_cast<int>(greater(u.until, kernel));
    if (!s.is(stage_kind::source)) return;
    for (const operand& x : s.operands) {
      if (x.origin != nullptr) need(*x.origin, kernel);
    }
  }

  void find_uses() const {
    need(bound_.stages[0], steps().kernels.size);
    for (int k = steps().kernels.size - 1; k >= 0; --k) {
      const table<const int> members = steps().kernels[k].stages.of(steps().order);
      for (int i = members.size - 1; i >= 0; --i) {
        if (uses_[members[i]].until == nowhere) continue;
        for (const operand& x : bound_.stages[members[i]].operands) {
          if (x.origin != nullptr) need(*x.origin, k);
        }
      }
    }
  }

  /// Fills `group_` with the stages of kernel `k` that are needed, and says if they can be fused.
  bool gather_group(int k) {
    group_.size = 0;
    bool is_wanted_later = false;
    for (const int s : steps().kernels[k].stages.of(steps().order)) {
      if (bound_.stands_for(s) != &bound_.stages[s] && !bound_.stages[s].is(stage_kind::map)) {
        note("a reduction or product repeats an earlier one, and is computed once");
      }
      if (uses_[s].until == nowhere) continue;
      group_.items[group_.size++] = &bound_.stages[s];
      is_wanted_later |= bound_.stages[s].is_local && uses_[s].until > k;
    }
    if (group_.size == 0 || (group_.size == 1 && !is_wanted_later)) return true;
    return !is_wanted_later && can_share_blocks({group_.items, group_.size});
  }

  // ---- Memory

  std::pmr::memory_resource& resource() const {
    return options_.memory != nullptr ? *options_.memory : default_memory_pool();
  }

  WEFT_SETUP temporary& allocate(dtype type, const index_t* shape, int rank, bool is_scratch) {
    const index_t bytes = count_of(shape, rank) * bytes_of(type);
    temporaries_ = &space_.make<temporary>(temporary{nullptr, 0, temporaries_});
    if (watcher_ != nullptr || bytes == 0 || is_scratch || code_.is_fixed) {
      temporaries_->data = space_.bytes(watcher_ != nullptr ? 0 : bytes);
    } else {
      const auto size = static_cast<std::size_t>(bytes);
      temporaries_->data = static_cast<std::byte*>(resource().allocate(size, cache_line));
      temporaries_->bytes = size;
    }
    return *temporaries_;
  }

  void release(temporary& t) const {
    if (t.bytes != 0) resource().deallocate(t.data, std::exchange(t.bytes, 0), cache_line);
  }

  operand fresh(dtype type, const index_t* shape, int rank, bool is_scratch = false) {
    return bound_.describe(type, shape, rank, allocate(type, shape, rank, is_scratch).data);
  }

  // ---- Passes

  WEFT_SETUP void run_kernel(int k, const destination& dest, const operand& out) {
    const bool is_fused = gather_group(k);
    if (!is_fused) {
      note("a value is needed whole or is broadcast from size 1, so its stages run one by one");
      for (stage* s : group_) s->is_local = false;
    }
    for (int end = is_fused ? group_.size : 1; end > 0 && end <= group_.size; ++end) {
      const int first = is_fused ? 0 : end - 1;
      const table<stage* const> stages{group_.items + first, end - first};
      if (stages.back() == bound_.stages.items) {
        write_result(stages, dest, out);
      } else {
        store(stages);
      }
    }
    for (const use& u : uses_) {
      if (u.until == k && u.stored != nullptr) release(*u.stored);
    }
  }

  WEFT_SETUP void store(table<stage* const> stages) {
    stage& last = *stages.back();
    const int rank = last.node().shape.rank;
    operand out =
        fresh(last.planned->type, last.result_shape(), rank, is_hoisted(steps(), *last.planned));
    use_of(last).stored = temporaries_;
    last.result = out.data;
    if (count_of(last.result_shape(), rank) == 0) return;
    if (last.is(stage_kind::fold)) {
      const per_axis kept = std::exchange(out.strides, {});
      for (int axis = 0; axis < last.rank; ++axis) {
        const std::int8_t target = last.node().facts.targets[axis];
        if (target != no_axis) out.strides[axis] = kept[target];
      }
    }
    pass(stages, out, true);
  }

  WEFT_SETUP void write_result(table<stage* const> stages, const destination& dest,
                               const operand& out) {
    const stage& last = *stages.back();
    const bool is_tangled = may_overlap_itself(out, dest.shape, dest.rank);
    operand direct = out;
    if (!is_tangled && count_of(last.shape, last.rank) == count_of(dest.shape, dest.rank) &&
        restride(direct.strides, dest.shape, dest.rank, last.shape, last.rank)) {
      const overlap found = find_overlap(stages, direct);
      if (found != overlap::harmful) return pass(stages, direct, found == overlap::none);
      note("the destination overlaps an operand, so the result goes through a temporary");
    } else {
      note("the destination's layout needs the result in a temporary");
    }
    const operand result = fresh(dest.type, last.shape, last.rank);
    pass(stages, result, true);
    // The result may have been computed under the shape that it had before a `reshape`.
    const int root = steps().nodes.size - 1;
    const bool is_lone_map = steps().stages.size == 1;
    const int rank = is_lone_map ? dest.rank : steps().nodes[root].shape.rank;
    operand from =
        bound_.describe(dest.type, is_lone_map ? dest.shape : bound_.context.arguments[root].shape,
                        rank, result.data);
    add_leading_axes(from.strides, rank, dest.rank);
    copy(from, out, dest.shape, dest.rank, is_tangled ? 1 : any_workers);
  }

  WEFT_SETUP void copy(operand from, const operand& to, const index_t* shape, int rank,
                       int most_workers) {
    static constexpr planned_stage planned{.operands = {0, 1}};
    static constexpr stage_code code;
    stage copier{&bound_.context, &planned, &code, shape, rank, identity_on(0), {&from, 1}};
    stage* const only = &copier;
    run_nest(space_, {{&only, 1}, &to, true, options_.threads, watcher_}, nullptr, most_workers);
  }

  WEFT_NOINLINE static void check_sources(const stage& s) {
    for (const operand& x : s.operands) {
      if (x.origin == nullptr || !x.origin->is(stage_kind::source)) continue;
      check_sources(*x.origin);
      x.origin->picker->check();
    }
  }

  /// Copies each operand that was reshaped in a way that strides cannot express.
  WEFT_SETUP void give_memory(const stage& s) {
    for (int k = 0; k < s.operands.size; ++k) {
      if (s.operands[k].picked == nullptr) continue;
      note("a reshaped operand is not evenly spaced, so it is copied");
      const operand dense = fresh(s.operands[k].type, s.operand_shape(k), s.operand_rank(k));
      copy(s.operands[k], dense, s.operand_shape(k), s.operand_rank(k), any_workers);
      s.operands[k] = dense;
    }
  }

  WEFT_SETUP void pass(table<stage* const> stages, const operand& out, bool is_fresh) {
    for (const stage* s : stages) {
      if (watcher_ == nullptr) check_sources(*s);
    }
    const pass_request request{stages, &out, is_fresh, options_.threads, watcher_};
    if (stages[0]->is(stage_kind::producer)) {
      if (stages[0]->node().facts.needs_memory) give_memory(*stages[0]);
      code_.parts->run_producer(space_, request);
    } else {
      run_nest(space_, request, code_.parts->fold_geometry, any_workers);
    }
  }

  static constexpr int any_workers = std::numeric_limits<int>::max();

  workspace space_;
  const plan_code& code_;
  binding bound_;
  eval_options options_;
  const observer* watcher_;
  table<use> uses_;
  table<stage*> group_;
  temporary* temporaries_ = nullptr;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
