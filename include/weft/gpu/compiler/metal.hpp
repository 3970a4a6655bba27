// Prints kernels in the Metal Shading Language. Buffer 0 holds a kernel's words, and its own
// buffers follow. The source must be compiled with fast maths off.
#pragma once

#include <span>
#include <string>

#include <weft/gpu/compiler/ir.hpp>
#include <weft/gpu/compiler/text.hpp>

namespace weft::detail::accel {

/// Integers are held unsigned, where overflow is defined, and are cast where the sign matters.
inline std::string_view metal_type(dtype type, bool with_sign = false) {
  if (type == dtype::boolean) return "bool";
  if (is_real(type)) return type == dtype::f32 ? "float" : "double";
  if (bytes_of(type) < 4) return bytes_of(type) == 1 ? "uchar" : "ushort";
  if (with_sign && is_signed_integer(type)) return bytes_of(type) == 4 ? "int" : "long";
  return bytes_of(type) == 4 ? "uint" : "ulong";
}

/// Prints what lies between a kernel's braces.
class metal_printer {
 public:
  metal_printer(std::string& out, const kernel& k, const debug_info& debug)
      : out_(out), k_(k), debug_(debug) {}

  void print() {
    for (int a = 0; a < k_.shared.count(); ++a) {
      write(out_, "  threadgroup ", metal_type(k_.shared[a].type), " shared", a, "[",
            k_.shared[a].count, "];\n");
    }
    for (int i = 0; i < k_.code.count(); ++i) {
      const statement& s = k_.code[i];
      if (debug_.file != nullptr)
        write(out_, "#line ", debug_.line, " ", quoted{debug_.file}, "\n");
      if (s.what == op::end_if || s.what == op::end_loop) depth_ -= 2;
      out_.append(depth_, ' ');
      if (s.what == op::begin_if || s.what == op::begin_loop) depth_ += 2;
      if (s.what == op::variable) {
        write(out_, metal_type(s.type), " v", i, ";");
      } else if (is_effect(s.what)) {
        expand(s, effect(s));
      } else {
        write(out_, "const ", metal_type(s.type), s.what == op::load4 ? "4 v" : " v", i, " = ");
        expand(s, formula(s));
        out_ += ';';
      }
      if (debug_.file != nullptr && s.name != 0) write(out_, "  // ", k_.names[s.name]);
      out_ += '\n';
    }
  }

 private:
  /// After `$`: a digit is an operand, and `a` or `b` is one of the first two with its sign. `T`
  /// and `S` are the type without and with its sign, `B` the buffer's, and `n` and `x` the
  /// immediate.
  void expand(const statement& s, std::string_view form) {
    for (std::size_t i = 0; i < form.size(); ++i) {
      if (form[i] != '$') {
        out_ += form[i];
        continue;
      }
      switch (const char c = form[++i]) {
        case 'T': out_ += metal_type(s.type); break;
        case 'S': out_ += metal_type(s.type, true); break;
        case 'B': out_ += metal_type(k_.buffers[s.slot()].type); break;
        case 'n': put(out_, s.slot()); break;
        case 'x':
          write(out_, "0x", hex{s.immediate, 2 * bytes_of(s.type)},
                bytes_of(s.type) == 8 ? "ul" : "u");
          break;
        case 'a':
        case 'b':
          write(out_, metal_type(k_.operand_type(s), true), "(v", s.operands[c - 'a'], ")");
          break;
        default: write(out_, "v", s.operands[c - '0']);
      }
    }
  }

  static std::string_view formula(const statement& s) {
    const bool logical = s.type == dtype::boolean;
    switch (s.what) {
      case op::constant: return is_real(s.type) ? "as_type<$T>($x)" : "$x";
      case op::argument: return "words[$n]";
      case op::thread: return "thread_id";
      case op::group: return "group_id.y * group_count.x + group_id.x";
      case op::add: return "$0 + $1";
      case op::subtract: return "$0 - $1";
      case op::multiply: return "$0 * $1";
      case op::divide: return "$0 / $1";
      case op::negate: return "-$0";
      case op::fma: return "fma($0, $1, $2)";
      case op::sqrt: return "sqrt($0)";
      case op::abs: return is_real(s.type) ? "fabs($0)" : "$a < 0 ? -$0 : $0";
      case op::minimum: return "$a < $b ? $0 : $1";
      case op::maximum: return "$a < $b ? $1 : $0";
      case op::round: return "rint($0)";
      case op::floor: return "floor($0)";
      case op::ceil: return "ceil($0)";
      case op::trunc: return "trunc($0)";
      case op::bit_and: return logical ? "$0 && $1" : "$0 & $1";
      case op::bit_or: return logical ? "$0 || $1" : "$0 | $1";
      case op::bit_xor: return logical ? "$0 != $1" : "$0 ^ $1";
      case op::bit_not: return logical ? "!$0" : "~$0";
      case op::shift_left: return "$0 << $1";
      case op::shift_right: return "$T($a >> $1)";
      case op::equal: return "$0 == $1";
      case op::less: return "$a < $b";
      case op::less_equal: return "$a <= $b";
      case op::select: return "$0 ? $1 : $2";
      case op::convert: return "$T($S($a))";
      case op::bit_cast: return "as_type<$T>($0)";
      case op::from_half: return "float(as_type<half>(ushort($0)))";
      case op::to_half: return "as_type<ushort>(half($0))";
      case op::extract: return list<const char*, 4>{{"$0.x", "$0.y", "$0.z", "$0.w"}}[s.slot()];
      case op::load: return "buffer$n[$0]";
      case op::load4: return "reinterpret_cast<const device $T4*>(buffer$n)[$0]";
      case op::load_shared: return "shared$n[$0]";
      case op::shuffle: return "simd_shuffle_xor($0, ushort($n))";
      default: return "$0";
    }
  }

  static std::string_view effect(const statement& s) {
    switch (s.what) {
      case op::set: return "$0 = $1;";
      case op::store: return "buffer$n[$0] = $B($1);";
      case op::store4: return "reinterpret_cast<device $T4*>(buffer$n)[$0] = $T4{$1, $2, $3, $4};";
      case op::store_shared: return "shared$n[$0] = $1;";
      case op::atomic_and:
        return "atomic_fetch_and_explicit(reinterpret_cast<device atomic_uint*>(buffer$n + $0), "
               "$1, "
               "memory_order_relaxed);";
      case op::atomic_or:
        return "atomic_fetch_or_explicit(reinterpret_cast<device atomic_uint*>(buffer$n + $0), $1, "
               "memory_order_relaxed);";
      case op::barrier: return "threadgroup_barrier(mem_flags::mem_threadgroup);";
      case op::begin_if: return "if ($0) {";
      case op::begin_loop: return "for (;;) {";
      case op::exit_unless: return "if (!$0) break;";
      default: return "}";
    }
  }

  std::string& out_;
  const kernel& k_;
  debug_info debug_;
  std::size_t depth_ = 2;
};

inline std::string print_metal(std::span<const kernel> kernels, const debug_info& debug = {}) {
  std::string out =
      "#include <metal_stdlib>\nusing namespace metal;\n#pragma STDC FP_CONTRACT OFF\n";
  for (const kernel& k : kernels) {
    write(out, "\n// ", k.threads, " threads in a group\nkernel void ", k.name,
          "(\n    constant uint* words [[buffer(0)]],\n");
    for (int b = 0; b < k.buffers.count(); ++b) {
      write(out, k.buffers[b].is_written ? "    device " : "    const device ",
            metal_type(k.buffers[b].type), "* buffer", b, " [[buffer(", b + 1, ")]],\n");
    }
    out +=
        "    uint thread_id [[thread_index_in_threadgroup]],\n"
        "    uint2 group_id [[threadgroup_position_in_grid]],\n"
        "    uint2 group_count [[threadgroups_per_grid]]) {\n";
    metal_printer(out, k, debug).print();
    out += "}\n";
  }
  return out;
}

}  // namespace weft::detail::accel
