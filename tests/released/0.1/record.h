// Turns results into lines of text, and compares those with the lines that the release gave.
//
// A line is a name, what must be equal as text, and after a tab any numbers that may differ a
// little.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include <weft/weft.hpp>

namespace released {

using namespace weft;

// A difference counts in units of the recorded number's size, or of 0.25 if that is larger.
constexpr double maths = 1e-6;          // twice the bound of 4 ULP, as both sides may be off
constexpr double double_maths = 2e-15;  // the same in `double`
constexpr double sums = 4e-6;           // a few dozen roundings in `float`, in any order

struct result {
  std::string text;
  std::vector<double> numbers;
  double tolerance;
};

inline std::vector<result> results;

template <class T>
std::string type_name() {
  if (std::is_same_v<T, bool>) return "bool";
  if (std::is_same_v<T, bf16>) return "bf16";
  const char* kind = !std::is_integral_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u";
  return kind + std::to_string(8 * sizeof(T));
}

inline std::string exactly(double x) {
  char text[32];
  std::snprintf(text, sizeof text, "%.17g", x);
  return std::isnan(x) ? "nan" : text;
}

inline void note(const std::string& name, std::string text) {
  std::replace(text.begin(), text.end(), '\n', '|');
  results.push_back({name + ": " + text, {}, 0});
}

template <class... T>
std::string words(const T&... values) {
  std::ostringstream out;
  ((out << values << ';'), ...);
  return out.str();
}

template <class Range>
std::string listed(const Range& values) {
  std::string text;
  for (const auto& value : values) text += words(value);
  return text;
}

template <class T>
void note_elements(const char* name, const std::string& shape, const T* x, index_t count,
                   double tolerance) {
  result r{name + (": " + type_name<T>()) + " [" + shape + "]", {}, tolerance};
  for (index_t i = 0; i < count; ++i) {
    if constexpr (std::is_integral_v<T>) {
      r.text += " " + std::to_string(+x[i]);
    } else if (tolerance == 0 || !std::isfinite(static_cast<double>(x[i]))) {
      r.text += " " + exactly(static_cast<double>(x[i]));
    } else {
      r.numbers.push_back(static_cast<double>(x[i]));
    }
  }
  results.push_back(r);
}

/// Its element type, shape and values. With no tolerance, they must be equal to the bit.
template <class E>
void show(const char* name, const E& formula, double tolerance = 0) {
  const tensor<typename E::value_type, E::rank> x = formula;
  note_elements(name, listed(x.shape()), x.data(), x.size(), tolerance);
}

#define EXACT(...) show(#__VA_ARGS__, __VA_ARGS__)
#define NEAR(tolerance, ...) show(#__VA_ARGS__, __VA_ARGS__, tolerance)
#define NOTE(...) note(#__VA_ARGS__, words(__VA_ARGS__))

/// The type of the error and the operation that it names, but not the rest of its words.
#define THROWS(error, ...)                                            \
  try {                                                               \
    (void)(__VA_ARGS__);                                              \
    note(#__VA_ARGS__, "no error");                                   \
  } catch (const error& thrown) {                                     \
    const std::string said = thrown.what();                           \
    note(#__VA_ARGS__, #error " " + said.substr(0, said.find(": "))); \
  }

/// Eighths from -1.5 to 1.5 in a fixed order. Their sums and products are exact in any order.
template <class T = float, class... Sizes>
auto eighths(Sizes... sizes) {
  auto x = empty<T>(sizes...);
  for (index_t i = 0; i < x.size(); ++i)
    x.data()[i] = static_cast<T>(static_cast<float>((i * 7 + i * i / 5 + 3) % 25 - 12) / 8);
  return x;
}

inline void write_results(const std::filesystem::path& path) {
  std::ofstream out(path);
  for (const result& r : results) {
    out << r.text << (r.numbers.empty() ? "" : "\t");
    for (const double x : r.numbers) out << ' ' << exactly(x);
    out << '\n';
  }
}

inline bool matches(const result& r, const std::string& line) {
  const std::size_t end = std::min(line.find('\t'), line.size());
  std::istringstream rest(line.substr(end));
  double wanted = 0;
  for (const double x : r.numbers) {
    if (!(rest >> wanted) || std::abs(x - wanted) > r.tolerance * std::max(std::abs(wanted), 0.25))
      return false;
  }
  return !(rest >> wanted) && line.substr(0, end) == r.text;
}

/// Prints each result that differs, and gives their number.
inline int compare_results(const std::filesystem::path& path) {
  std::ifstream in(path);
  std::string line;
  int wrong = 0;
  for (const result& r : results) {
    if (!std::getline(in, line)) line = "nothing";
    if (matches(r, line)) continue;
    ++wrong;
    std::cout << "released: " << line << "\n   found: " << r.text;
    for (const double x : r.numbers) std::cout << ' ' << exactly(x);
    std::cout << '\n';
  }
  for (; std::getline(in, line); ++wrong)
    std::cout << "released: " << line << "\n   found: nothing\n";
  return wrong;
}

}  // namespace released
