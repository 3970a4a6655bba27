// Prints kernels as PTX 7.0 for sm_80 and later. An entry takes a pointer for each buffer, and then
// its words as one array.
#pragma once

#include <span>
#include <string>

#include <weft/gpu/compiler/passes.hpp>
#include <weft/gpu/compiler/text.hpp>

namespace weft::detail::accel {

/// Values live in untyped registers of three sizes, each reused once its value is dead. `%a`, `%s`,
/// `%t`, `%h` and `%v` are scratch within one statement, and `%g` holds the buffers.
class ptx_printer {
 public:
  ptx_printer(const kernel& k, const debug_info& debug)
      : k_(k), debug_(debug), last_(last_uses(k.code)) {
    registers_.fill(k.code.count(), -1);
  }

  void print(std::string& module) {
    out_.reserve(40 * k_.code.size());
    for (int i = 0; i < k_.code.count(); ++i) print(i);
    write(module, "\n.visible .entry ", k_.name, "(");
    for (int b = 0; b < k_.buffers.count(); ++b) write(module, ".param .u64 buffer", b, ", ");
    write(module, ".param .align 4 .b8 words[", 4 * (k_.words > 0 ? k_.words : 1), "])\n.maxntid ",
          k_.threads, ", 1, 1\n{\n.reg .pred %p<", used_[0] + 1, ">;\n.reg .b32 %r<", used_[1] + 1,
          ">, %v<4>, %s, %t;\n.reg .b64 %d<", used_[2] + 1, ">, %g<", k_.buffers.count() + 1,
          ">, %a;\n.reg .b16 %h;\n");
    for (int a = 0; a < k_.shared.count(); ++a) {
      write(module, ".shared .align 8 .b8 shared", a, "[",
            k_.shared[a].count * bytes_of(k_.shared[a].type), "];\n");
    }
    if (debug_.file != nullptr) write(module, ".loc 1 ", debug_.line, " 0\n");
    for (int b = 0; b < k_.buffers.count(); ++b) {
      write(module, "ld.param.u64 %a, [buffer", b, "];\ncvta.to.global.u64 %g", b, ", %a;\n");
    }
    write(module, out_, "ret;\n}\n");
  }

 private:
  struct held {
    const ptx_printer* printer;
    int id;

    void spell(std::string& out) const { printer->spell(out, id); }
    friend void put(std::string& out, held x) { x.spell(out); }
  };

  static int size_class(dtype type) { return type == dtype::boolean ? 0 : bytes_of(type) / 4; }

  static std::string_view typed(dtype type) {
    constexpr std::string_view names[] = {".pred", ".u8",  ".u16", ".u32", ".u64", ".s8", ".s16",
                                          ".s32",  ".s64", "",     "",     ".f32", ".f64"};
    return names[static_cast<int>(type)];
  }
  static std::string_view untyped(dtype type) {
    return type == dtype::boolean ? ".pred" : bytes_of(type) == 4 ? ".b32" : ".b64";
  }

  void spell(std::string& out, int id) const {
    const statement& s = k_.code[id];
    if (registers_[id] >= 0) {
      constexpr std::string_view banks[] = {"%p", "%r", "%d"};
      return write(out, banks[size_class(s.type)], registers_[id]);
    }
    write(out,
          s.type == dtype::f32   ? "0f"
          : s.type == dtype::f64 ? "0d"
                                 : "0x",
          hex{s.immediate, 2 * bytes_of(s.type)});
  }

  void release(int id, int now) {
    if (id < 0 || last_[id] != now || registers_[id] < 0) return;
    free_[size_class(k_.code[id].type)].add(registers_[id]);
    last_[id] = -1;
  }

  void allocate(int i) {
    const statement& s = k_.code[i];
    for (const int operand : s.operands) release(operand, i);
    for (int id = 0; s.what == op::end_loop && id < open_.back(); ++id) release(id, i);
    const bool is_immediate = s.what == op::constant && s.type != dtype::boolean;
    if (is_effect(s.what) || is_immediate || s.what == op::load4) return;
    sequence<int>& spare = free_[size_class(s.type)];
    if (spare.empty()) spare.add(used_[size_class(s.type)]++);
    registers_[i] = spare.back();
    spare.pop_back();
  }

  void print(int i) {
    const statement& s = k_.code[i];
    allocate(i);
    if (debug_.file != nullptr && s.name != name_ && !is_prologue(s.what)) {
      write(out_, "// ", k_.names[name_ = s.name], "\n");
    }
    if (s.what >= op::add && s.what < op::from_half) return arithmetic(i);
    other(i);
  }

  void arithmetic(int i) {
    const statement& s = k_.code[i];
    const dtype from = k_.operand_type(s);
    const bool real = is_real(from);
    const std::string_view t = typed(from);
    const std::string_view as_signed = real ? t : typed(integer_type(true, bytes_of(from)));
    const auto is = [&](std::string_view name, std::string_view suffix) {
      write(out_, name, suffix);
    };
    switch (s.what) {
      case op::add: is(real ? "add.rn" : "add", t); break;
      case op::subtract: is(real ? "sub.rn" : "sub", t); break;
      case op::multiply: is(real ? "mul.rn" : "mul.lo", t); break;
      case op::divide:
        real ? is("div.rn", t) : is("div", typed(integer_type(false, bytes_of(from))));
        break;
      case op::negate: is("neg", as_signed); break;
      case op::fma: is("fma.rn", t); break;
      case op::sqrt: is("sqrt.rn", t); break;
      case op::abs: is("abs", as_signed); break;
      case op::minimum: is(real ? "min.NaN" : "min", t); break;
      case op::maximum: is(real ? "max.NaN" : "max", t); break;
      case op::round: write(out_, "cvt.rni", t, t); break;
      case op::floor: write(out_, "cvt.rmi", t, t); break;
      case op::ceil: write(out_, "cvt.rpi", t, t); break;
      case op::trunc: write(out_, "cvt.rzi", t, t); break;
      case op::bit_and: is("and", untyped(from)); break;
      case op::bit_or: is("or", untyped(from)); break;
      case op::bit_xor: is("xor", untyped(from)); break;
      case op::bit_not: is("not", untyped(from)); break;
      case op::shift_left: is("shl", untyped(from)); break;
      case op::shift_right: is("shr", t); break;
      case op::equal: is("setp.eq", t); break;
      case op::less: is("setp.lt", t); break;
      case op::less_equal: is("setp.le", t); break;
      case op::select:
        return write(out_, "selp", typed(s.type), " ", held{this, i}, ", ", operand(s, 1), ", ",
                     operand(s, 2), ", ", operand(s, 0), ";\n");
      case op::convert: {
        const bool rounds = is_real(s.type) && !(from == dtype::f32 && s.type == dtype::f64);
        write(out_,
              rounds                     ? "cvt.rn"
              : real && !is_real(s.type) ? "cvt.rzi"
                                         : "cvt",
              typed(s.type), t);
        break;
      }
      default: is("mov", untyped(from));
    }
    write(out_, " ", held{this, i});
    for (int k = 0; s.operands[k] >= 0; ++k) write(out_, ", ", operand(s, k));
    out_ += ";\n";
  }

  held operand(const statement& s, int k) const { return {this, s.operands[k]}; }

  void other(int i) {
    const statement& s = k_.code[i];
    const held d{this, i};
    const held a = operand(s, 0);
    const held b = operand(s, 1);
    const std::string_view t = typed(s.type);
    const auto global = [&](std::string_view name, int lanes) {
      const dtype stored = k_.buffers[s.slot()].type;
      write(out_, "mad.wide.s32 %a, ", a, ", ", lanes * bytes_of(stored), ", %g", s.slot(), ";\n",
            name, typed(stored));
    };
    const auto shared = [&](std::string_view name) {
      write(out_, "mov.u32 %s, shared", s.slot(), ";\nmad.lo.s32 %s, ", a, ", ", bytes_of(s.type),
            ", %s;\n", name, t);
    };
    switch (s.what) {
      case op::constant:
        if (s.type == dtype::boolean) write(out_, "setp.eq.u32 ", d, ", 1, ", s.slot(), ";\n");
        return;
      case op::argument: return write(out_, "ld.param.u32 ", d, ", [words+", 4 * s.slot(), "];\n");
      case op::thread: return write(out_, "mov.u32 ", d, ", %tid.x;\n");
      case op::group: return write(out_, "mov.u32 ", d, ", %ctaid.x;\n");
      case op::from_half:
        return write(out_, "cvt.u16.u32 %h, ", a, ";\ncvt.f32.f16 ", d, ", %h;\n");
      case op::to_half:
        return write(out_, "mov.f32 %t, ", a, ";\ncvt.rn.f16.f32 %h, %t;\ncvt.u32.u16 ", d,
                     ", %h;\n");
      case op::extract: return write(out_, "mov.b32 ", d, ", %v", s.slot(), ";\n");
      case op::load: global("ld.global", 1); return write(out_, " ", d, ", [%a];\n");
      case op::load4:
        global("ld.global.v4", 4);
        return write(out_, " {%v0, %v1, %v2, %v3}, [%a];\n");
      case op::load_shared: shared("ld.shared"); return write(out_, " ", d, ", [%s];\n");
      case op::get: return write(out_, "mov", t, " ", d, ", ", a, ";\n");
      case op::shuffle:
        return write(out_, "shfl.sync.bfly.b32 ", d, ", ", a, ", ", s.slot(),
                     ", 31, 0xFFFFFFFF;\n");
      case op::set: return write(out_, "mov", t, " ", a, ", ", b, ";\n");
      case op::store: global("st.global", 1); return write(out_, " [%a], ", b, ";\n");
      case op::store4:
        global("st.global.v4", 4);
        return write(out_, " [%a], {", b, ", ", operand(s, 2), ", ", operand(s, 3), ", ",
                     operand(s, 4), "};\n");
      case op::store_shared: shared("st.shared"); return write(out_, " [%s], ", b, ";\n");
      case op::atomic_and:
      case op::atomic_or:
        return write(out_, "mad.wide.s32 %a, ", a, ", 4, %g", s.slot(), ";\nred.global.",
                     s.what == op::atomic_or ? "or" : "and", ".b32 [%a], ", b, ";\n");
      case op::barrier: return write(out_, "bar.sync 0;\n");
      case op::begin_loop: open_.add(i); return write(out_, "$again", i, ":\n");
      case op::begin_if: open_.add(i); [[fallthrough]];
      case op::exit_unless: return write(out_, "@!", a, " bra $after", open_.back(), ";\n");
      case op::end_loop: write(out_, "bra $again", open_.back(), ";\n"); [[fallthrough]];
      case op::end_if: write(out_, "$after", open_.back(), ":\n"); return open_.pop_back();
      default: return;
    }
  }

  const kernel& k_;
  debug_info debug_;
  sequence<int> last_;
  sequence<int> registers_;
  list<sequence<int>, 3> free_;
  list<int, 3> used_{};
  sequence<int> open_;
  std::uint16_t name_ = 0;
  std::string out_;
};

inline std::string print_ptx(std::span<const kernel> kernels, const debug_info& debug = {}) {
  std::string module = ".version 7.0\n.target sm_80\n.address_size 64\n";
  if (debug.file != nullptr) write(module, ".file 1 ", quoted{debug.file}, "\n");
  for (const kernel& k : kernels) ptx_printer(k, debug).print(module);
  return module;
}

}  // namespace weft::detail::accel
