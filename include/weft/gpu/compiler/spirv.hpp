// Prints kernels as a SPIR-V 1.5 module for Vulkan 1.2. In descriptor set 0, binding 0 holds a
// kernel's words, and its buffers follow.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <weft/gpu/compiler/ir.hpp>
#include <weft/gpu/compiler/spirv_numbers.hpp>

namespace weft::detail::accel {

/// Integers of either signedness have the unsigned type: the instructions tell them apart.
class spirv_printer {
  using word = std::uint32_t;
  using words = std::vector<word>;
  using some = std::initializer_list<word>;

 public:
  spirv_printer(const gpu::target& on, const debug_info& debug) : on_(on), debug_(debug) {}

  words print(std::span<const kernel> kernels) {
    if (debug_.file != nullptr) {
      file_ = fresh();
      put_text(sources_, spv::string, {file_}, debug_.file);
      put(sources_, spv::source, {0, 0, file_});
    }
    for (const kernel& k : kernels) print(k);
    words out{0x07230203, 0x00010500, 0, next_, 0};
    for (const word needed : capabilities_) put(out, spv::capability, {needed});
    put_text(out, spv::import, {glsl_}, "GLSL.std.450");
    put(out, spv::memory_model, {0, 1});
    for (const words* part : {&entries_, &modes_, &sources_, &names_, &notes_, &globals_, &code_}) {
      out.insert(out.end(), part->begin(), part->end());
    }
    return out;
  }

 private:
  static word count(std::size_t n) { return static_cast<word>(n); }
  static word natural(int n) { return static_cast<word>(n); }
  word fresh() { return next_++; }

  static void put(words& out, spv::opcode code, some head, some tail = {}) {
    out.push_back(count(1 + head.size() + tail.size()) << 16 | code);
    for (const word w : head) out.push_back(w);
    for (const word w : tail) out.push_back(w);
  }

  static void put_text(words& out, spv::opcode code, some head, std::string_view text,
                       const words& tail = {}) {
    const std::size_t first = out.size();
    put(out, code, head);
    for (std::size_t i = 0; i <= text.size(); ++i) {
      if (i % 4 == 0) out.push_back(0);
      if (i < text.size()) out.back() |= word{static_cast<std::uint8_t>(text[i])} << 8 * (i % 4);
    }
    out.insert(out.end(), tail.begin(), tail.end());
    out[first] = count(out.size() - first) << 16 | code;
  }

  /// A type or, if `type` is given, a constant. Each is declared once.
  word declared(spv::opcode code, some operands, word type = 0) {
    words key{code, type};
    for (const word w : operands) key.push_back(w);
    word& id = declared_[key];
    if (id != 0) return id;
    id = fresh();
    type == 0 ? put(globals_, code, {id}, operands) : put(globals_, code, {type, id}, operands);
    return id;
  }

  word type(dtype t) {
    word& id = types_[static_cast<int>(t)];
    if (id != 0) return id;
    const word bits = natural(8 * bytes_of(t));
    if (t == dtype::boolean) return id = declared(spv::type_bool, {});
    if (bits == 64) capabilities_.insert(is_real(t) ? spv::float64 : spv::int64);
    if (bits < 32) capabilities_.insert(bits == 8 ? spv::storage8 : spv::storage16);
    return id = is_real(t) ? declared(spv::type_float, {bits}) : declared(spv::type_int, {bits, 0});
  }

  word vector(dtype t, word lanes) { return declared(spv::type_vector, {type(t), lanes}); }
  word pointer(word storage, word to) { return declared(spv::type_pointer, {storage, to}); }
  word number(word n) { return declared(spv::constant, {n}, type(dtype::u32)); }

  word global(word storage, word of) {
    const word pointer_type = pointer(storage, of);
    interface_.push_back(fresh());
    put(globals_, spv::variable, {pointer_type, interface_.back(), storage});
    return interface_.back();
  }

  word buffer(int binding, word element, int stride, bool is_written) {
    word& block = blocks_[element];
    if (block == 0) {
      const word array = declared(spv::type_runtime_array, {element});
      block = declared(spv::type_struct, {array});
      put(notes_, spv::decorate, {array, spv::array_stride, natural(stride)});
      put(notes_, spv::decorate, {block, spv::block});
      put(notes_, spv::member_decorate, {block, 0, spv::offset, 0});
    }
    word& id = buffers_[{binding, element}];
    if (id != 0) return id;
    id = global(spv::storage_buffer, block);
    put(notes_, spv::decorate, {id, spv::descriptor_set, 0});
    put(notes_, spv::decorate, {id, spv::binding, natural(binding)});
    put(notes_, spv::decorate, {id, spv::aliased});
    if (!is_written) put(notes_, spv::decorate, {id, spv::non_writable});
    if (file_ != 0) name(id, binding == 0 ? "words" : "buffer" + std::to_string(binding - 1));
    return id;
  }

  void name(word id, const std::string& text) { put_text(names_, spv::name, {id}, text); }

  word compute(spv::opcode code, word result_type, some operands) {
    const word id = fresh();
    put(code_, code, {result_type, id}, operands);
    return id;
  }

  word built_in(word which, word axis) {
    word& id = buffers_[{-1, which}];
    if (id == 0) {
      id = global(spv::input, vector(dtype::u32, 3));
      put(notes_, spv::decorate, {id, spv::built_in, which});
    }
    return compute(spv::extract, type(dtype::u32),
                   {compute(spv::load, vector(dtype::u32, 3), {id}), axis});
  }

  word element_at(int binding, const buffer_slot& slot, word index, int lanes = 1) {
    const word element = lanes == 1 ? type(slot.type) : vector(slot.type, 4);
    const word base = buffer(binding, element, lanes * bytes_of(slot.type), slot.is_written);
    return compute(spv::access_chain, pointer(spv::storage_buffer, element),
                   {base, number(0), index});
  }

  void print(const kernel& k) {
    const word function = fresh();
    interface_.clear();
    buffers_.clear();
    shared_.clear();
    for (const shared_array& array : k.shared) {
      shared_.add(
          global(spv::workgroup,
                 declared(spv::type_array, {type(array.type), number(natural(array.count))})));
    }
    const word nothing = declared(spv::type_void, {});
    put(code_, spv::function, {nothing, function, 0, declared(spv::type_function, {nothing})});
    begin_block(fresh());
    ids_.fill(k.code.count(), 0);
    bool has_double = false;
    for (int i = 0; i < k.code.count(); ++i) {
      has_double |= k.code[i].type == dtype::f64;
      if (k.code[i].what != op::variable) continue;
      ids_[i] = compute(spv::variable, pointer(spv::local, type(k.code[i].type)), {spv::local});
    }
    for (int i = 0; i < k.code.count(); ++i) {
      const statement& s = k.code[i];
      if (s.what == op::variable) continue;
      const word first = next_;
      ids_[i] = s.what < op::add || s.what >= op::extract ? other(k, s) : arithmetic(k, s);
      if (file_ != 0 && ids_[i] >= first && s.name != 0 && !is_prologue(s.what)) {
        name(ids_[i], k.names[s.name]);
      }
    }
    put(code_, spv::return_void, {});
    put(code_, spv::function_end, {});
    put_text(entries_, spv::entry_point, {5, function}, k.name, interface_);
    if (file_ != 0) name(function, k.name);
    put(modes_, spv::execution_mode, {function, spv::local_size, natural(k.threads), 1, 1});
    for (word bits = 32; bits <= (has_double ? 64U : 32U); bits *= 2) {
      if (on_.keeps_special_values) {
        capabilities_.insert(spv::special_values);
        put(modes_, spv::execution_mode, {function, spv::keep_special_values, bits});
      }
      if (on_.keeps_subnormals) {
        capabilities_.insert(spv::denormals);
        put(modes_, spv::execution_mode, {function, spv::keep_denormals, bits});
      }
    }
  }

  void begin_block(word label) {
    put(code_, spv::label, {label});
    if (file_ != 0) put(code_, spv::line, {file_, natural(debug_.line), 0});
  }

  void continue_at(word label) {
    put(code_, spv::branch, {label});
    begin_block(label);
  }

  word id_of(const statement& s, int k) const {
    return s.operands[k] < 0 ? 0 : ids_[s.operands[k]];
  }

  /// Extends the sign of the low 32 bits. Mesa 22.3 is wrong where it compares the result of
  /// `OpSConvert` with a constant.
  word with_sign(word x) {
    const word t = type(dtype::u64);
    const word sign = declared(spv::constant, {0x80000000U, 0}, t);
    return compute(spv::i_sub, t, {compute(spv::bit_xor, t, {x, sign}), sign});
  }

  word arithmetic(const kernel& k, const statement& s) {
    const dtype from = k.operand_type(s);
    const word t = type(s.type);
    const word a = id_of(s, 0);
    const word b = id_of(s, 1);
    const bool real = is_real(from);
    const bool is_signed = is_signed_integer(from);
    const bool logical = from == dtype::boolean;
    const auto exact = [&](word id) {
      if (real) put(notes_, spv::decorate, {id, spv::no_contraction});
      return id;
    };
    const auto one = [&](spv::opcode code) { return compute(code, t, {a}); };
    const auto two = [&](spv::opcode code) { return compute(code, t, {a, b}); };
    const auto call = [&](word f) {
      return b == 0 ? compute(spv::extended, t, {glsl_, f, a})
                    : compute(spv::extended, t, {glsl_, f, a, b});
    };
    switch (s.what) {
      case op::add: return exact(two(real ? spv::f_add : spv::i_add));
      case op::subtract: return exact(two(real ? spv::f_sub : spv::i_sub));
      case op::multiply: return exact(two(real ? spv::f_mul : spv::i_mul));
      case op::divide: return exact(two(real ? spv::f_div : spv::u_div));
      case op::negate: return exact(one(real ? spv::f_negate : spv::s_negate));
      case op::fma: return exact(compute(spv::extended, t, {glsl_, spv::fma, a, b, id_of(s, 2)}));
      case op::sqrt: return call(spv::sqrt);
      case op::abs: return call(real ? spv::f_abs : spv::s_abs);
      case op::minimum: return call(is_signed ? spv::s_min : spv::u_min);
      case op::maximum: return call(is_signed ? spv::s_max : spv::u_max);
      case op::round: return call(spv::round_even);
      case op::floor: return call(spv::floor);
      case op::ceil: return call(spv::ceil);
      case op::trunc: return call(spv::trunc);
      case op::bit_and: return two(logical ? spv::logical_and : spv::bit_and);
      case op::bit_or: return two(logical ? spv::logical_or : spv::bit_or);
      case op::bit_xor: return two(logical ? spv::logical_not_equal : spv::bit_xor);
      case op::bit_not: return one(logical ? spv::logical_not : spv::bit_not);
      case op::shift_left: return two(spv::shift_left);
      case op::shift_right: return two(is_signed ? spv::shift_right_signed : spv::shift_right);
      case op::equal: return two(real ? spv::f_equal : spv::i_equal);
      case op::less: return two(real ? spv::f_less : is_signed ? spv::s_less : spv::u_less);
      case op::less_equal:
        return two(real ? spv::f_less_equal : is_signed ? spv::s_less_equal : spv::u_less_equal);
      case op::select: return compute(spv::select, t, {a, b, id_of(s, 2)});
      case op::convert:
        if (is_real(s.type))
          return one(real ? spv::f_convert : is_signed ? spv::s_to_f : spv::u_to_f);
        if (real) return one(is_signed_integer(s.type) ? spv::f_to_s : spv::f_to_u);
        return is_signed && bytes_of(s.type) == 8 ? with_sign(one(spv::u_convert))
                                                  : one(spv::u_convert);
      case op::from_half:
        return compute(
            spv::extract, t,
            {compute(spv::extended, vector(dtype::f32, 2), {glsl_, spv::unpack_half, a}), 0});
      case op::to_half:
        return compute(
            spv::extended, t,
            {glsl_, spv::pack_half, compute(spv::construct, vector(dtype::f32, 2), {a, a})});
      default: return t == type(from) ? a : one(spv::bitcast);
    }
  }

  word literal(const statement& s, word t) {
    const auto low = static_cast<word>(s.immediate);
    if (s.type == dtype::boolean) {
      return declared(low != 0 ? spv::constant_true : spv::constant_false, {}, t);
    }
    if (bytes_of(s.type) == 4) return declared(spv::constant, {low}, t);
    return declared(spv::constant, {low, static_cast<word>(s.immediate >> 32)}, t);
  }

  word other(const kernel& k, const statement& s) {
    const word t = type(s.type);
    const word a = id_of(s, 0);
    const word b = id_of(s, 1);
    const auto stored = [&] { return type(k.buffers[s.slot()].type); };
    const auto element = [&](int lanes) {
      return element_at(s.slot() + 1, k.buffers[s.slot()], a, lanes);
    };
    const auto in_shared = [&] {
      return compute(spv::access_chain, pointer(spv::workgroup, t), {shared_[s.slot()], a});
    };
    switch (s.what) {
      case op::constant: return literal(s, t);
      case op::argument:
        return compute(spv::load, t, {element_at(0, {}, number(natural(s.slot())))});
      case op::thread: return built_in(spv::thread_id, 0);
      case op::group:
        return compute(
            spv::i_add, t,
            {compute(spv::i_mul, t, {built_in(spv::group_id, 1), built_in(spv::group_count, 0)}),
             built_in(spv::group_id, 0)});
      case op::extract: return compute(spv::extract, t, {a, natural(s.slot())});
      case op::load: {
        const word loaded = compute(spv::load, stored(), {element(1)});
        return stored() == t ? loaded : compute(spv::u_convert, t, {loaded});
      }
      case op::load4: return compute(spv::load, vector(s.type, 4), {element(4)});
      case op::load_shared: return compute(spv::load, t, {in_shared()});
      case op::get: return compute(spv::load, t, {a});
      case op::shuffle:
        capabilities_.insert({spv::subgroups, spv::shuffles});
        return compute(spv::shuffle_xor, t,
                       {number(spv::subgroup_scope), a, number(natural(s.slot()))});
      case op::set: put(code_, spv::store, {a, b}); break;
      case op::store:
        put(code_, spv::store,
            {element(1), stored() == t ? b : compute(spv::u_convert, stored(), {b})});
        break;
      case op::store4:
        put(code_, spv::store,
            {element(4), compute(spv::construct, vector(s.type, 4),
                                 {b, id_of(s, 2), id_of(s, 3), id_of(s, 4)})});
        break;
      case op::store_shared: put(code_, spv::store, {in_shared(), b}); break;
      case op::atomic_and:
      case op::atomic_or:
        return compute(s.what == op::atomic_or ? spv::atomic_or : spv::atomic_and, t,
                       {element(1), number(spv::device_scope), number(0), b});
      case op::barrier:
        put(code_, spv::barrier,
            {number(spv::group_scope), number(spv::group_scope),
             number(spv::orders_shared_memory)});
        break;
      default: control(s.what, a);
    }
    return 0;
  }

  void control(op what, word condition) {
    if (what == op::begin_if || what == op::begin_loop) open_.add({fresh(), fresh(), fresh()});
    const construct c = open_.back();
    if (what == op::begin_loop) {
      continue_at(c.header);
      put(code_, spv::loop_merge, {c.merge, c.repeat, 0});
      continue_at(fresh());
    } else if (what == op::begin_if || what == op::exit_unless) {
      const word body = fresh();
      if (what == op::begin_if) put(code_, spv::selection_merge, {c.merge, 0});
      put(code_, spv::branch_if, {condition, body, c.merge});
      begin_block(body);
    } else {
      if (what == op::end_loop) continue_at(c.repeat);
      put(code_, spv::branch, {what == op::end_loop ? c.header : c.merge});
      begin_block(c.merge);
      open_.pop_back();
    }
  }

  struct construct {
    word header, repeat, merge;
  };

  gpu::target on_;
  debug_info debug_;
  word next_ = 1;
  word glsl_ = fresh();
  word file_ = 0;
  std::set<word> capabilities_{spv::shader};
  words entries_, modes_, sources_, names_, notes_, globals_, code_;
  std::map<words, word> declared_;
  std::map<word, word> blocks_;
  list<word, 13> types_{};
  // Of the kernel being printed.
  words interface_;
  std::map<std::pair<int, word>, word> buffers_;
  sequence<word> shared_;
  sequence<word> ids_;
  sequence<construct> open_;
};

inline std::vector<std::uint32_t> print_spirv(std::span<const kernel> kernels,
                                              const gpu::target& on, const debug_info& debug = {}) {
  return spirv_printer(on, debug).print(kernels);
}

}  // namespace weft::detail::accel
