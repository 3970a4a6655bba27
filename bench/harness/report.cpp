#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "limits.hpp"

namespace bench {
namespace {

constexpr double share_that_suffices = 0.9;
constexpr double floor_of_target = 0.8;
constexpr double scaling_per_thread = 0.9;
constexpr double least_scaling = 1 / 1.05;

const std::vector<int> result_widths{-24, -28, 7, 14, -20, 7, 7, 6, 6, 8, -4};

std::string percent(double share) { return decimal(100 * share, 0) + "%"; }
std::string rate(double value) { return decimal(value, value < 10 ? 2 : value < 100 ? 1 : 0); }

/// The ratio over its target. A shape that runs close to the machine's limit scores at least 1.
double score(const result& r) {
  return std::max(r.ratio / r.target, r.share >= share_that_suffices ? 1.0 : 0.0);
}

template <class F>
double geometric_mean(const std::vector<result>& results, F value) {
  double sum = 0;
  for (const result& r : results) sum += std::log(value(r));
  return std::exp(sum / static_cast<double>(results.size()));
}

summary summarise_row(std::vector<result> shapes) {
  summary s;
  s.row = shapes[0].row;
  s.threads = shapes[0].threads;
  const auto below_share = std::count_if(shapes.begin(), shapes.end(),
                                         [](const result& r) { return r.share < r.least_share; });
  const auto without_peer = std::erase_if(shapes, [](const result& r) { return r.peer.empty(); });
  if (shapes.empty()) {
    s.verdict = "no peer";
    return s;
  }
  s.ratio = geometric_mean(shapes, [](const result& r) { return r.ratio; });
  s.target = geometric_mean(shapes, [](const result& r) { return r.target; });
  const result& worst =
      *std::min_element(shapes.begin(), shapes.end(),
                        [](const result& a, const result& b) { return score(a) < score(b); });
  s.worst_shape = worst.shape;
  s.worst_ratio = worst.ratio;

  const auto fails = [&](bool condition, const std::string& why) {
    if (condition) s.verdict += (s.verdict.empty() ? "no: " : ", ") + why;
  };
  fails(geometric_mean(shapes, score) < 1, "mean");
  fails(score(worst) < floor_of_target, "worst shape");
  fails(below_share > 0, "share of limit (" + std::to_string(below_share) + ")");
  fails(without_peer > 0, "shapes with no peer");
  s.met = s.verdict.empty();
  if (s.met)
    s.verdict = s.ratio >= s.target && worst.ratio >= floor_of_target * worst.target
                    ? "yes"
                    : "yes, at the limit";
  return s;
}

/// The results by row and thread count, in the order in which those first appear.
std::vector<std::vector<result>> grouped(const std::vector<result>& results) {
  std::vector<std::vector<result>> groups;
  for (const result& r : results) {
    const auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& g) {
      return g[0].row == r.row && g[0].threads == r.threads;
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(r);
  }
  return groups;
}

}  // namespace

std::vector<summary> summarise(const std::vector<result>& results) {
  std::vector<summary> summaries;
  for (const std::vector<result>& group : grouped(results))
    summaries.push_back(summarise_row(group));
  return summaries;
}

std::string decimal(double value, int places) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(places) << value;
  return out.str();
}

std::string table_line(const std::vector<std::string>& cells, const std::vector<int>& widths) {
  std::ostringstream out;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    out << "| " << (widths[i] < 0 ? std::left : std::right) << std::setw(std::abs(widths[i]))
        << cells[i] << ' ';
  }
  return out.str() + "|\n";
}

std::string table_head(const std::vector<std::string>& cells, const std::vector<int>& widths) {
  std::string rule;
  for (const int width : widths) {
    rule.append("|")
        .append(static_cast<std::size_t>(std::abs(width)) + 1, '-')
        .append(width < 0 ? "-" : ":");
  }
  return table_line(cells, widths) + rule + "|\n";
}

std::string results_head() {
  return table_head({"work", "shape", "threads", "weft", "fastest peer", "peer", "by hand", "ratio",
                     "target", "of limit", "note"},
                    result_widths);
}

std::string results_line(const result& r) {
  const bool has_peer = !r.peer.empty();
  const bool is_low = r.share < r.least_share || (has_peer && score(r) < 1);
  const char* const note = has_peer && score(r) < floor_of_target ? "LOW" : is_low ? "low" : "";
  return table_line({r.row, r.shape, std::to_string(r.threads), rate(r.value) + " " + r.unit,
                     has_peer ? r.peer : "missing", has_peer ? rate(r.peer_value) : "",
                     r.by_hand > 0 ? rate(r.by_hand) : "", has_peer ? decimal(r.ratio, 2) : "",
                     decimal(r.target, 2), r.share > 0 ? percent(r.share) : "", note},
                    result_widths);
}

std::string summary_table(const std::vector<summary>& summaries) {
  const std::vector<int> widths{-24, 7, 6, 6, -34, -42};
  std::string text =
      table_head({"work", "threads", "ratio", "target", "worst shape", "met"}, widths);
  for (const summary& s : summaries) {
    const bool known = s.ratio > 0;
    text += table_line({s.row, std::to_string(s.threads), known ? decimal(s.ratio, 2) : "",
                        known ? decimal(s.target, 2) : "",
                        known ? s.worst_shape + ": " + decimal(s.worst_ratio, 2) : "", s.verdict},
                       widths);
  }
  return text;
}

std::string scaling_table(const std::vector<result>& results) {
  const std::vector<int> widths{-24, 7, 8, 13, 6, -34, -22};
  std::string text;
  for (std::vector<result>& group : grouped(results)) {
    if (group[0].threads == 1) continue;
    for (result& r : group) {
      const auto alone = std::find_if(results.begin(), results.end(), [&](const result& other) {
        return other.threads == 1 && other.row == r.row && other.shape == r.shape;
      });
      if (alone == results.end()) return "";
      r.ratio = r.value / alone->value;
    }
    const auto gain = [](const result& r) { return r.ratio; };
    const double overall = geometric_mean(group, gain);
    const result worst =
        *std::min_element(group.begin(), group.end(),
                          [](const result& a, const result& b) { return a.ratio < b.ratio; });
    std::erase_if(group, [](const result& r) { return !r.compute_bound; });
    const double computing = group.empty() ? 0 : geometric_mean(group, gain);
    const double target = group.empty() ? 0 : scaling_per_thread * worst.threads;
    text += table_line(
        {worst.row, std::to_string(worst.threads), decimal(overall, 2),
         group.empty() ? "" : decimal(computing, 2), group.empty() ? "" : decimal(target, 2),
         worst.shape + ": " + decimal(worst.ratio, 2),
         worst.ratio < least_scaling ? "no: slower than on one"
         : computing < target        ? "no"
                                     : "yes"},
        widths);
  }
  if (text.empty()) return text;
  return table_head(
             {"work", "threads", "speed-up", "compute-bound", "target", "least speed-up", "met"},
             widths) +
         text;
}

std::string limits_table(const std::vector<int>& thread_counts) {
  const std::vector<int> widths{7, 13, 14, 19, 19, 19, 23};
  std::vector<std::string> head{"threads", "float GFLOP/s", "double GFLOP/s"};
  for (const std::string level : level_names) head.push_back(level + " copy, read GB/s");
  std::string text = table_head(head, widths);
  for (const int threads : thread_counts) {
    std::vector cells{std::to_string(threads), rate(fma_peak(false, threads) / 1e9),
                      rate(fma_peak(true, threads) / 1e9)};
    for (std::size_t level = 0; level < level_names.size(); ++level) {
      const bandwidth rates = bandwidth_at(level, threads);
      cells.push_back(rate(rates.copy / 1e9) + ", " + rate(rates.read / 1e9));
    }
    text += table_line(cells, widths);
  }
  return text;
}

}  // namespace bench
