// Runs a plan on the CPU: owns the temporaries, and makes a job of each pass.
#pragma once

#include <memory_resource>
#include <string_view>

#include <weft/cpu/engine_parts.hpp>
#include <weft/cpu/hoisting.hpp>
#include <weft/tensor/assign.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A job that stores a temporary runs at once. Those that write outputs wait until all have been
/// made, so that an error leaves every destination alone.
class execution {
 public:
  execution(std::string_view operation, const plan_code& code, const runtime_node* runtime_nodes,
            const destination* dests, const eval_options& options,
            const observer* watching = nullptr, note_function note = {})
      : threads(options.threads),
        watcher(watching),
        context_{{*code.planned, runtime_nodes},
                 code,
                 code.parts->copiers.begin(),
                 cells_for(*code.planned, runtime_nodes)},
        bound_(space, context_, operation, dests, note),
        memory_(options.memory) {}

  execution(const execution&) = delete;
  execution& operator=(const execution&) = delete;
  ~execution() {
    for (temporary* t = temporaries_; t != nullptr; t = t->previous) release(*t);
  }

  WEFT_SETUP void run() {
    for (const copied_operand* x = bound_.copied_first; x != nullptr; x = x->next)
      copy_aside(*x->operand);
    for (const bound_pass* first = bound_.passes.begin(); first != bound_.passes.end();) {
      const bound_pass* end = first + 1;
      while (end != bound_.passes.end() && end->planned->kernel == first->planned->kernel) ++end;
      const table<const bound_pass> kernel{first, static_cast<int>(end - first)};
      if (first->planned->has_slabs) {
        context_.code.parts->run_joined(*this, kernel);
      } else {
        for (const bound_pass& pass : kernel) run_pass(pass, false);
      }
      for (temporary* t = temporaries_; t != nullptr && waiting_ == nullptr; t = t->previous) {
        if (t->last_reader != nullptr && t->last_reader < end) release(*t);
      }
      first = end;
    }
    for (const bound_output& output : bound_.outputs) {
      if (output.way != route::through_temporary) continue;
      wait(copy_job(bound_.spread(output), output.dest, output.is_tangled ? one_thread : threads));
    }
    if (waiting_ != nullptr && watcher == nullptr)
      run_waiting(waiting_, space.bytes(most_scratch_));
  }

  // ---- For kernels of several passes

  stack_workspace space;
  allowed_threads threads;
  const observer* watcher;

  const binding& bound() const { return bound_; }

  /// Runs a pass over its whole tensors. With `in_scratch`, its result is small.
  WEFT_SETUP void run_pass(const bound_pass& pass, bool in_scratch) {
    bound_stage& root = pass.root();
    if (!root.has_outputs()) {
      store(root, in_scratch);
      bool has_results = count_of(root.result_shape(), root.node().shape.rank) > 0;
      for (const bound_stage* s : pass.stages) has_results |= s->kept != nullptr;
      if (!has_results) return;
    }
    prepare_operands(pass);
    for (const bound_stage* s : pass.stages) {
      for (const hoistable_code& term : code_of(*s).hoistable) {
        if (bound_stage* const hoisted = hoisted_stage(space, *s, term))
          hoist(pass, *s, term, hoisted);
      }
    }
    const pass_request request{pass.stages, targets_of(root), is_fresh(root), threads, watcher};
    const auto in_pieces = context_.code.parts->make_pieces;
    const auto make = in_pieces != nullptr ? in_pieces : &make_job;
    if (root.has_outputs()) return wait(make(space, request));
    const workspace::scope scope(space);
    run_now(make(space, request));
  }

  /// Gives memory to the result of a stage.
  void store(bound_stage& s, bool in_scratch) {
    const index_t count = count_of(s.result_shape(), s.node().shape.rank);
    s.result = s.kept != nullptr
                   ? s.kept->memory
                   : allocate(count * bytes_of(s.planned->type), s.last_reader,
                              in_scratch || is_hoisted(context_.planned.nodes, *s.planned));
  }

  /// Makes and checks the pickers that a pass reads. Copies those that a producer cannot.
  WEFT_SETUP void prepare_operands(const bound_pass& pass) {
    for (const bound_stage* s : pass.stages) {
      for (bound_operand& x : s->operands) {
        if (!x.is_picked()) continue;
        prepare_picker(*x.origin);
        if (!s->node().facts.needs_memory || !s->is(stage_kind::producer)) continue;
        bound_.tell("a reshaped operand is not evenly spaced, so it is copied");
        store_picked(x, &pass);
      }
    }
  }

  /// For `pass_request::targets`. Allocates the temporaries of outputs that need one.
  WEFT_SETUP table<const bound_operand> targets_of(const bound_stage& root) {
    if (!root.has_outputs()) return {&space.make<bound_operand>(result_of(root, root.result)), 1};
    table<bound_operand> targets = space.room_for<bound_operand>(root.planned->outputs.count);
    for (bound_output& output : bound_.outputs_of(root)) {
      if (output.writer == &root && output.way == route::through_temporary) {
        output.target.memory =
            allocate(output.target.count() * output.target.bytes, nullptr, false);
      }
      targets.append(output.writer == &root ? output.target : bound_operand{});
    }
    return {targets.items, targets.size};
  }

  bool is_fresh(const bound_stage& root) const {
    for (const bound_output& output : bound_.outputs_of(root)) {
      if (output.writer == &root && output.way == route::in_place) return false;
    }
    return true;
  }

  void run_now(job& work) {
    if (watcher == nullptr) work.run(space.bytes(work.scratch_bytes()));
  }

  void wait(job& work) {
    waiting_ = &space.make<waiting_job>(waiting_job{&work, waiting_});
    most_scratch_ = greater(most_scratch_, work.scratch_bytes());
  }

 private:
  struct temporary {
    std::byte* data;
    std::size_t bytes;
    /// Null if it is needed to the end.
    const bound_pass* last_reader;
    temporary* previous;
  };

  struct waiting_job {
    job* work;
    const waiting_job* previous;
  };

  const constant* cells_for(const plan& p, const runtime_node* runtime_nodes) {
    const table<constant> cells = space.array<constant>(p.constants.size);
    for (int i = 0; i < cells.size; ++i) cells[i] = cell_for(p, runtime_nodes, i);
    return cells.items;
  }

  std::pmr::memory_resource& resource() const {
    return memory_ != nullptr ? *memory_ : default_memory_pool();
  }

  WEFT_SETUP std::byte* allocate(index_t bytes, const bound_pass* last_reader, bool in_scratch) {
    if (watcher != nullptr) return space.bytes(0);
    if (bytes == 0 || in_scratch || context_.code.is_fixed) return space.bytes(bytes);
    temporaries_ = &space.make<temporary>(temporary{nullptr, 0, last_reader, temporaries_});
    const auto size = static_cast<std::size_t>(bytes);
    temporaries_->data = static_cast<std::byte*>(resource().allocate(size, cache_line));
    temporaries_->bytes = size;
    return temporaries_->data;
  }

  void release(temporary& t) const {
    if (t.bytes != 0) resource().deallocate(t.data, std::exchange(t.bytes, 0), cache_line);
  }

  WEFT_COLD void store_picked(bound_operand& x, const bound_pass* last_reader) {
    const void* memory = allocate(x.count() * x.bytes, last_reader, false);
    const bound_operand dense = own_operand(context_, x.type, x.shape, x.rank, memory);
    const workspace::scope scope(space);
    if (x.count() > 0) run_now(copy_job(x, dense, threads));
    x = dense;
  }

  /// Points `x` at a row-major copy of its distinct elements.
  WEFT_COLD void copy_aside(bound_operand& x) {
    box elements;
    index_t count = distinct_count(x);
    std::byte* const copy = allocate(count * x.bytes, nullptr, false);
    for (int axis = 0; axis < x.rank; ++axis) {
      if (x.strides[axis] == 0) continue;
      count /= greater(x.shape[axis], 1);
      elements.add({x.shape[axis], std::exchange(x.strides[axis], count), count});
    }
    if (watcher == nullptr && x.count() > 0) read_box(x, x.offset, elements, copy);
    x.memory = copy;
    x.offset = 0;
  }

  WEFT_COLD void hoist(const bound_pass& pass, const bound_stage& s, const hoistable_code& term,
                       bound_stage* hoisted) {
    bound_.tell("costly maths is broadcast, so it is computed first");
    if (watcher != nullptr) return;
    bound_operand values = own_operand(context_, term.type, hoisted->shape, s.rank);
    values.memory = allocate(values.count() * values.bytes, &pass, false);
    const workspace::scope scope(space);
    run_now(make_job(space, {{&hoisted, 1}, {&values, 1}, true, threads}));
    use_hoisted(s, term, values);
  }

  WEFT_NOINLINE void prepare_picker(bound_stage& s) {
    if (s.result != nullptr) return;
    for (bound_operand& x : s.operands) {
      if (!x.is_picked()) continue;
      prepare_picker(*x.origin);
      // A gather would fetch from it one index at a time.
      const bool is_gather = s.index != nowhere && s.node().facts.is_gather;
      if (!is_gather || s.operands[1].count() < 8 || x.count() > 256 * s.operands[1].count())
        continue;
      bound_.tell("a gather reads much of an assembled operand, so that is copied");
      store_picked(x, nullptr);
    }
    const auto make =
        s.index == nowhere ? context_.code.parts->make_row_major_picker : code_of(s).make_picker;
    const picker& made = make(space, s);
    if (watcher == nullptr) made.check();
    s.result = &made;
  }

  /// `to` must outlive the job.
  WEFT_COLD job& copy_job(const bound_operand& from, const bound_operand& to, allowed_threads on) {
    static constexpr planned_stage planned{.outer = identity_on(0), .operands = {0, 1}};
    auto& copier = space.make<bound_stage>(bound_stage{
        &context_, &planned, nowhere, to.rank, to.shape, {&space.make<bound_operand>(from), 1}});
    return make_job(space, {{&space.make<bound_stage*>(&copier), 1}, {&to, 1}, true, on, watcher});
  }

  static void run_waiting(const waiting_job* last, std::byte* scratch) {
    if (last->previous != nullptr) run_waiting(last->previous, scratch);
    last->work->run(scratch);
  }

  cpu_plan context_;
  binding bound_;
  std::pmr::memory_resource* memory_;
  temporary* temporaries_ = nullptr;
  const waiting_job* waiting_ = nullptr;
  index_t most_scratch_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
