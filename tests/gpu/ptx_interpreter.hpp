// Runs the PTX that weft prints, from its text. It refuses any other instruction, an undeclared
// register, and a misaligned or stray access.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace ptx {

/// Makes `x / y` into `x * (1 / y)`, as a Vulkan driver may.
inline bool divides_by_reciprocal = false;

using word = std::uint64_t;
/// Whether some bytes of global memory exist.
using bounds = std::function<bool(word address, word bytes)>;

class program {
 public:
  std::string name;
  unsigned threads = 0;

  explicit program(const std::string& text) {
    std::istringstream lines(text);
    for (const char* special : {"%tid.x", "%ctaid.x"}) cell(special, 0);
    for (std::string line; std::getline(lines, line);) parse(line);
    for (step& s : steps_) {
      if (s.what == kind::bra) s.target = labels_.at(s.label);
    }
  }

  /// Each thread runs until it meets a barrier or a shuffle, and then the next one does.
  void run(unsigned groups, void** parameters, const bounds& exists) const {
    for (unsigned group = 0; group < groups; ++group) {
      machine m{parameters, exists, std::vector<char>(shared_bytes_, '\xFF')};
      std::vector<thread> all(threads, {initial_});
      for (unsigned t = 0; t < threads; ++t) all[t].cells[0] = t;
      for (thread& t : all) t.cells[1] = group;
      for (;;) {
        for (thread& t : all) advance(t, m);
        for (const thread& t : all) require(t.next == all[0].next, "threads diverge at a barrier");
        const step& s = steps_[all[0].next - 1];
        if (s.what == kind::ret) break;
        if (s.what == kind::bar) continue;
        std::vector<word> offered(threads);
        for (unsigned t = 0; t < threads; ++t) offered[t] = all[t].cells[s.at[1]];
        require(initial_[s.at[2]] < 32, "a shuffle leaves its warp");
        for (unsigned t = 0; t < threads; ++t)
          all[t].cells[s.at[0]] = offered[t ^ initial_[s.at[2]]];
      }
    }
  }

 private:
  // clang-format off
  enum class kind { add, sub, mul, div, neg, fma, sqrt, abs, min, max, bit_and, bit_or, bit_xor,
                    bit_not, shl, shr, setp, selp, cvt, mad, mov, cvta, ld, st, bra, bar, shfl, ret };
  enum class mode { none, rni, rmi, rpi, rzi, eq, lt, le, wide, param, global, shared };
  // clang-format on

  struct type {
    char family = 0;
    unsigned bits = 0;
  };

  struct step {
    kind what = kind::ret;
    mode how = mode::none;
    type to, from;
    unsigned lanes = 1;
    bool passes_nan = false;
    std::vector<std::size_t> at;
    std::string label;
    std::size_t target = 0;
  };

  struct thread {
    std::vector<word> cells;
    std::size_t next = 0;
  };

  struct machine {
    void** parameters;
    const bounds& exists;
    std::vector<char> shared;
  };

  static void require(bool holds, const char* complaint) {
    if (!holds) throw std::runtime_error(complaint);
  }

  // ---- Reading

  std::size_t cell(const std::string& spelling, word value) {
    initial_.push_back(value);
    return cells_[spelling] = initial_.size() - 1;
  }

  std::size_t operand(const std::string& token) {
    if (cells_.contains(token)) return cells_[token];
    if (token.starts_with("words+"))
      return cell(token, buffers_ << 32 | std::stoull(token.substr(6)));
    if (token[0] < '0' || token[0] > '9') throw std::runtime_error(token + " is not declared");
    const bool is_hex = token.size() > 2 && token[0] == '0' && token[1] > '9';
    return cell(token, is_hex ? std::stoull(token.substr(2), nullptr, 16) : std::stoull(token));
  }

  void declare(const std::vector<std::string>& tokens) {
    constexpr word garbage = 0xDEADBEEFDEADBEEF;
    if (tokens[0] == ".maxntid") threads = static_cast<unsigned>(std::stoul(tokens[1]));
    if (tokens[0] == ".visible") name = tokens[2];
    if (tokens[0] == ".shared") {
      cell(tokens[4], shared_bytes_);
      shared_bytes_ += (std::stoull(tokens[5]) + 7) / 8 * 8;
    }
    for (const std::string& token : tokens) {
      if (token.starts_with("buffer")) cell(token, buffers_++ << 32);
      if (tokens[0] != ".reg" || token[0] != '%') continue;
      const std::size_t open = token.find('<');
      if (open == std::string::npos) cell(token, garbage);
      for (int i = 0; open != std::string::npos && i < std::stoi(token.substr(open + 1)); ++i) {
        cell(token.substr(0, open) + std::to_string(i), garbage);
      }
    }
  }

  static void decode(step& s, const std::string& opcode) {
    static const std::vector<std::string> kinds{
        "add", "sub",  "mul", "div", "neg", "fma", "sqrt", "abs",  "min", "max",
        "and", "or",   "xor", "not", "shl", "shr", "setp", "selp", "cvt", "mad",
        "mov", "cvta", "ld",  "st",  "bra", "bar", "shfl", "ret"};
    static const std::vector<std::string> modes{"",   "rni", "rmi",  "rpi",   "rzi",    "eq",
                                                "lt", "le",  "wide", "param", "global", "shared"};
    std::istringstream parts(opcode);
    std::string part;
    std::getline(parts, part, '.');
    const auto found = std::find(kinds.begin(), kinds.end(), part);
    if (found == kinds.end()) throw std::runtime_error("cannot run " + opcode);
    s.what = static_cast<kind>(found - kinds.begin());
    while (std::getline(parts, part, '.')) {
      const auto how = std::find(modes.begin(), modes.end(), part);
      if (how != modes.end()) {
        s.how = static_cast<mode>(how - modes.begin());
      } else if (part == "v4") {
        s.lanes = 4;
      } else if (part == "NaN") {
        s.passes_nan = true;
      } else if (part == "pred" || part[1] <= '9') {
        s.from = {part[0], part == "pred" ? 1 : static_cast<unsigned>(std::stoul(part.substr(1)))};
        if (s.to.family == 0) s.to = s.from;
      } else if (part != "rn" && part != "lo" && part != "to" && part != "sync" && part != "bfly") {
        throw std::runtime_error("cannot run " + opcode);
      }
    }
  }

  void parse(std::string line) {
    for (char& c : line) c = std::strchr(",;[]{}()", c) != nullptr ? ' ' : c;
    std::istringstream words(line);
    std::vector<std::string> tokens;
    for (std::string token; words >> token;) tokens.push_back(token);
    if (tokens.empty() || tokens[0] == "//") return;
    if (tokens[0][0] == '.') return declare(tokens);
    if (tokens[0].back() == ':') {
      labels_[tokens[0].substr(0, tokens[0].size() - 1)] = steps_.size();
      return;
    }
    step& s = steps_.emplace_back();
    const bool is_guarded = tokens[0].starts_with("@!");
    decode(s, tokens[is_guarded ? 1 : 0]);
    if (s.what == kind::bra) {
      s.at.push_back(operand(is_guarded ? tokens[0].substr(2) : "0"));
      s.label = tokens.back();
    } else {
      for (std::size_t k = 1; k < tokens.size(); ++k) s.at.push_back(operand(tokens[k]));
    }
    s.at.resize(5, operand("0"));
  }

  // ---- Running

  static word cut(word x, type t) { return t.bits == 64 ? x : x & ((word{1} << t.bits) - 1); }
  static std::int64_t with_sign(word x, type t) {
    return static_cast<std::int64_t>(x << (64 - t.bits)) >> (64 - t.bits);
  }

  static double real(word x, type t) {
    if (t.bits == 64) return std::bit_cast<double>(x);
    if (t.bits == 32) return std::bit_cast<float>(static_cast<std::uint32_t>(x));
    const int field = static_cast<int>(x >> 10 & 31);
    const auto fraction = static_cast<double>(x & 1023);
    const double size =
        field == 31 ? (fraction == 0 ? INFINITY : NAN)
                    : std::ldexp(fraction + (field > 0 ? 1024 : 0), std::max(field, 1) - 25);
    return (x & 0x8000) != 0 ? -size : size;
  }

  template <class Number>
  static word rounded(Number n, type t) {
    if (t.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(n));
    const auto x = static_cast<double>(n);
    if (t.bits == 64) return std::bit_cast<word>(x);
    if (std::isnan(x)) return 0x7FFF;
    const double size = std::min(std::abs(x), 65536.0);
    const int place = std::max(std::ilogb(size), -14);
    return static_cast<word>((place + 14) * 1024 + std::nearbyint(std::ldexp(size, 10 - place))) |
           (std::signbit(x) ? 0x8000 : 0);
  }

  /// Rounded, and flushed if it is subnormal.
  static double reciprocal(double x, type t) {
    if (t.bits == 64) return std::abs(x) > 0x1p1022 ? std::copysign(0.0, x) : 1 / x;
    return std::abs(x) > 0x1p126 ? std::copysign(0.0, x) : static_cast<float>(1 / x);
  }

  static word on_reals(const step& s, double a, double b, double c) {
    const bool is_nan = s.passes_nan && (std::isnan(a) || std::isnan(b));
    switch (s.what) {
      case kind::add: return rounded(a + b, s.to);
      case kind::sub: return rounded(a - b, s.to);
      case kind::mul: return rounded(a * b, s.to);
      case kind::div: return rounded(divides_by_reciprocal ? a * reciprocal(b, s.to) : a / b, s.to);
      case kind::neg: return rounded(-a, s.to);
      case kind::sqrt: return rounded(std::sqrt(a), s.to);
      case kind::abs: return rounded(std::abs(a), s.to);
      case kind::min: return rounded(is_nan ? NAN : std::fmin(a, b), s.to);
      case kind::max: return rounded(is_nan ? NAN : std::fmax(a, b), s.to);
      case kind::setp: return s.how == mode::eq ? a == b : s.how == mode::lt ? a < b : a <= b;
      case kind::fma:
        if (s.to.bits == 64) return rounded(std::fma(a, b, c), s.to);
        return rounded(
            std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)), s.to);
      case kind::cvt:
        if (s.how == mode::rni) a = std::nearbyint(a);
        if (s.how == mode::rmi) a = std::floor(a);
        if (s.how == mode::rpi) a = std::ceil(a);
        if (s.how == mode::rzi) a = std::trunc(a);
        if (s.to.family == 'f') return rounded(a, s.to);
        return cut(a < 0 ? static_cast<word>(static_cast<std::int64_t>(a)) : static_cast<word>(a),
                   s.to);
      default: throw std::runtime_error("not an instruction for floats");
    }
  }

  static word on_integers(const step& s, word a, word b, word c) {
    const bool is_signed = s.from.family == 's';
    const std::int64_t x = with_sign(a, s.from);
    const std::int64_t y = with_sign(b, s.from);
    a = cut(a, s.from);
    b = cut(b, s.from);
    const bool is_less = is_signed ? x < y : a < b;
    switch (s.what) {
      case kind::add: return a + b;
      case kind::sub: return a - b;
      case kind::mul: return a * b;
      case kind::div: require(!is_signed && b != 0, "an undefined division"); return a / b;
      case kind::neg: return 0 - a;
      case kind::abs: return x < 0 ? 0 - a : a;
      case kind::min: return is_less ? a : b;
      case kind::max: return is_less ? b : a;
      case kind::bit_and: return a & b;
      case kind::bit_or: return a | b;
      case kind::bit_xor: return a ^ b;
      case kind::bit_not: return ~a;
      case kind::shl: return a << (b & 63);
      case kind::shr: return is_signed ? static_cast<word>(x >> (b & 63)) : a >> (b & 63);
      case kind::setp: return s.how == mode::eq ? a == b : is_less || (s.how == mode::le && a == b);
      case kind::mad: return static_cast<word>(x) * static_cast<word>(y) + c;
      case kind::cvt:
        if (s.to.family == 'f') return is_signed ? rounded(x, s.to) : rounded(a, s.to);
        return is_signed ? static_cast<word>(x) : a;
      default: throw std::runtime_error("not an instruction for integers");
    }
  }

  static char* locate(const step& s, word address, machine& m) {
    const word bytes = s.lanes * s.to.bits / 8;
    require(address % bytes == 0, "a misaligned access");
    if (s.how == mode::param)
      return static_cast<char*>(m.parameters[address >> 32]) + (address & 0xFFFF);
    if (s.how == mode::shared) {
      require(address + bytes <= m.shared.size(), "an access outside shared memory");
      return m.shared.data() + address;
    }
    require(m.exists(address, bytes), "an access outside every buffer");
    return std::bit_cast<char*>(address);
  }

  void advance(thread& t, machine& m) const {
    word* const r = t.cells.data();
    for (;;) {
      const step& s = steps_[t.next++];
      const std::size_t* const at = s.at.data();
      const unsigned bytes = s.to.bits / 8;
      switch (s.what) {
        case kind::bar:
        case kind::shfl:
        case kind::ret: return;
        case kind::bra: t.next = r[at[0]] == 0 ? s.target : t.next; break;
        case kind::mov:
        case kind::cvta: r[at[0]] = r[at[1]]; break;
        case kind::selp: r[at[0]] = r[at[r[at[3]] != 0 ? 1 : 2]]; break;
        case kind::ld: {
          const char* from = locate(s, r[at[s.lanes]], m);
          for (unsigned k = 0; k < s.lanes; ++k)
            std::memcpy(&(r[at[k]] = 0), from + k * bytes, bytes);
          break;
        }
        case kind::st: {
          char* to = locate(s, r[at[0]], m);
          for (unsigned k = 0; k < s.lanes; ++k) std::memcpy(to + k * bytes, &r[at[k + 1]], bytes);
          break;
        }
        default:
          if (s.from.family == 'f') {
            r[at[0]] =
                on_reals(s, real(r[at[1]], s.from), real(r[at[2]], s.from), real(r[at[3]], s.from));
          } else {
            const word result = on_integers(s, r[at[1]], r[at[2]], r[at[3]]);
            r[at[0]] = s.how == mode::wide ? result : cut(result, s.to);
          }
      }
    }
  }

  std::vector<step> steps_;
  std::vector<word> initial_;
  std::map<std::string, std::size_t> cells_;
  std::map<std::string, std::size_t> labels_;
  word buffers_ = 0;
  word shared_bytes_ = 0;
};

}  // namespace ptx
