// Bars that start at a ratio of 1, on a logarithmic axis.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "report.hpp"

namespace bench {

std::string chart(const std::vector<summary>& summaries, const std::string& caption) {
  constexpr int width = 800;
  constexpr int left = 200;
  constexpr int right = 660;
  constexpr int top = 96;
  constexpr int bar = 15;
  constexpr int gap = 10;
  constexpr const char* one_thread = "#8fb8de";
  constexpr const char* all_threads = "#1f5c99";

  double lowest = -1;  // as powers of two
  double highest = 2;
  int most_threads = 1;
  for (const summary& s : summaries) {
    if (s.ratio == 0) continue;
    lowest = std::min(lowest, std::floor(std::log2(s.ratio)));
    highest = std::max(highest, std::ceil(std::log2(std::max(s.ratio, s.target))));
    most_threads = std::max(most_threads, s.threads);
  }
  const auto x_of = [&](double ratio) {
    return left +
           static_cast<int>((std::log2(ratio) - lowest) / (highest - lowest) * (right - left));
  };

  std::ostringstream out;
  const auto box = [&](int x, int y, int w, int h, const char* colour) {
    out << "<rect x='" << x << "' y='" << y << "' width='" << w << "' height='" << h << "' fill='"
        << colour << "'/>\n";
  };
  const auto text = [&](int x, int y, const std::string& words, const char* style = "") {
    out << "<text x='" << x << "' y='" << y << "' " << style << ">" << words << "</text>\n";
  };

  int y = top;
  const std::string* previous = nullptr;
  for (const summary& s : summaries) {
    if (previous == nullptr || *previous != s.row) {
      y += gap;
      box(16, y - gap / 2, width - 32, 1, "#eee");
      text(16, y + 12, s.row);
    }
    previous = &s.row;
    if (s.ratio > 0) {
      box(std::min(x_of(1), x_of(s.ratio)), y + 1, std::max(1, std::abs(x_of(s.ratio) - x_of(1))),
          bar - 2, s.threads == 1 ? one_thread : all_threads);
      box(x_of(s.target) - 1, y, 3, bar, "#e07b00");
      text(right + 52, y + 12, decimal(s.ratio, 2), "text-anchor='end'");
    }
    text(right + 64, y + 12,
         s.ratio == 0 ? "no peer"
         : s.met      ? "met"
                      : "not met",
         s.met ? "fill='#1a7f37'" : "fill='#b42318'");
    y += bar;
  }
  const std::string rows = out.str();
  const int height = y + 60;

  out.str("");
  out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height
      << "' viewBox='0 0 " << width << ' ' << height
      << "' font-family='sans-serif' font-size='13' fill='#222'>\n";
  box(0, 0, width, height, "white");
  text(16, 28, "The fastest peer's time over weft's: above 1, weft is ahead",
       "font-size='17' font-weight='bold'");
  text(16, 49, caption, "font-size='11' fill='#555'");
  box(left, 68, 22, 12, one_thread);
  text(left + 28, 79, "1 thread");
  if (most_threads > 1) {
    box(left + 110, 68, 22, 12, all_threads);
    text(left + 138, 79, std::to_string(most_threads) + " threads");
  }
  box(left + 235, 66, 3, bar, "#e07b00");
  text(left + 245, 79, "target");
  for (int power = static_cast<int>(lowest); power <= static_cast<int>(highest); ++power) {
    const double ratio = std::exp2(power);
    box(x_of(ratio), top, 1, y + gap - top, power == 0 ? "#555" : "#ddd");
    text(x_of(ratio), y + 26, decimal(ratio, std::max(0, -power)), "text-anchor='middle'");
  }
  text(16, height - 12,
       "Bars are geometric means. A row is met only if its worst shape, and its share of the "
       "machine's limit, are too.",
       "font-size='11' fill='#555'");
  return out.str() + rows + "</svg>\n";
}

}  // namespace bench
