// Races weft against its peers on every row, and reports it.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>

#include "../weft/entries.hpp"
#include "build.hpp"
#include "commands.hpp"
#include "compile_cost.hpp"
#include "limits.hpp"
#include "operands.hpp"
#include "peers.hpp"
#include "report.hpp"

namespace bench {
namespace {

/// The entry under test comes first.
entries entries_for(const row& r, const job& j, const peer_set& peers) {
  if (r.portable) {
    const peer* const portable = load_module("portable");
    if (portable == nullptr) throw std::runtime_error("the module portable.so was not built");
    return {portable->prepare(j).at(0), weft_entry(j)};
  }
  entries all{weft_entry(j)};
  for (const peer* p : peers.loaded) {
    for (entry& e : p->prepare(j)) all.push_back(std::move(e));
  }
  // The target for small sizes is against Eigen alone.
  if (!r.threaded)
    all.erase(std::remove_if(all.begin() + 1, all.end(),
                             [](const entry& e) { return !e.name.starts_with("Eigen"); }),
              all.end());
  return all;
}

result measure(const row& r, const shape& s, const operands& data, int threads,
               const peer_set& peers, const options& chosen, const result* on_one_thread) {
  const double limit = limit_for(s.what, threads);
  entries all = entries_for(r, data.on(threads), peers);
  const std::size_t rivals = all.size();
  if (peers.by_hand != nullptr && !r.portable) {
    for (entry& e : peers.by_hand->prepare(data.on(threads))) all.push_back(std::move(e));
  }
  const std::vector<double> seconds =
      race(all, {.rounds = chosen.rounds, .pause = threads > 1, .rivals = rivals}, data.check(all));

  const double flops = flops_of(s.what);
  const double amount = flops > 0 ? flops : bytes_of(s.what);
  result measured{
      r.name, s.name, threads, flops > 0 ? "GFLOP/s" : "GB/s", amount / seconds[0] / 1e9, ""};
  measured.target = s.target;
  measured.share = amount / seconds[0] / limit;
  if (flops > 0 || level_for(amount, threads) == memory_level) measured.least_share = s.least_share;
  measured.compute_bound = flops > 1e7;  // long enough that starting a thread does not count
  const auto by_hand = seconds.begin() + static_cast<index>(rivals);
  if (by_hand != seconds.end())
    measured.by_hand = amount / *std::min_element(by_hand, seconds.end()) / 1e9;
  if (rivals > 1) {
    const auto fastest = std::min_element(seconds.begin() + 1, by_hand);
    measured.peer = all[static_cast<std::size_t>(fastest - seconds.begin())].name;
    measured.peer_value = amount / *fastest / 1e9;
    // A peer's expert would not give it threads that slow it down.
    if (on_one_thread != nullptr && on_one_thread->peer_value > measured.peer_value) {
      measured.peer = on_one_thread->peer + " on 1";
      measured.peer_value = on_one_thread->peer_value;
    }
    measured.ratio = measured.value / measured.peer_value;
  }

  std::cout << results_line(measured);
  for (std::size_t i = 1; chosen.show_peers && i < all.size(); ++i) {
    std::cout << "    " << all[i].name << " " << decimal(amount / seconds[i] / 1e9, 1)
              << (i + 1 < all.size() ? "" : "\n");
  }
  std::cout.flush();
  return measured;
}

void write_file(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path);
  std::cout << "Wrote " << path << "\n";
}

/// Replaces what lies between `<!-- NAME -->` and `<!-- /NAME -->`, or adds all that at the end.
void replace_section(std::string& page, const std::string& name, const std::string& text) {
  const std::string open = "<!-- " + name + " -->";
  const std::string close = "<!-- /" + name + " -->";
  if (page.find(open) == std::string::npos) page += "\n" + open + close + "\n";
  const std::size_t start = page.find(open) + open.size();
  const std::size_t end = page.find(close, start);
  if (end == std::string::npos) throw std::runtime_error("docs/performance.md lacks " + close);
  page.replace(start, end - start, "\n" + text + "\n");
}

/// Each instruction set and compiler has a summary in docs/performance.md, and a page of `details`.
void write_docs(const std::vector<result>& results, const std::string& setting,
                const std::string& details, const std::string& caption) {
  const bool is_clang = build.compiler_name.find("Clang") != std::string::npos;
  const std::string name = build.isa + (is_clang ? "-clang" : "");
  const std::string command = std::string(is_clang ? "CXX=clang++ " : "") + "./run bench " +
                              (build.isa == "native" ? "" : "--isa=" + build.isa + " ") +
                              "--write-docs";
  const std::string folder = build.source_dir + "/docs/";

  std::ifstream old(folder + "performance.md");
  std::string page(std::istreambuf_iterator<char>(old), {});
  replace_section(page, "bench " + name,
                  "- Command: `" + command + "`\n" + setting + "\n" +
                      summary_table(summarise(results)) + "\n[A chart, and every shape](results/" +
                      name + ".md)\n");
  write_file(folder + "performance.md", page);

  std::string text = "# Results of `" + command +
                     "`\n\n[Performance](../performance.md) gives the machine and the method.\n\n" +
                     "![Each row's ratio beside its target](" + name + ".svg)\n" + details +
                     "\nEvery shape:\n\n" + results_head();
  for (const result& r : results) text += results_line(r);
  write_file(folder + "results/" + name + ".md", text);
  write_file(folder + "results/" + name + ".svg", chart(summarise(results), caption));
}

}  // namespace

void run_table(const options& chosen) {
  const peer_set peers = load_peers();
  const std::string machine = describe_machine();
  const std::string compiler = build.compiler_name + " " + build.flags;
  const std::string setting = "- Hardware: " + machine + "\n- Compiler: " + compiler +
                              "\n- Peers: " + peers.description + "\n";
  std::cout << setting << "\n" << results_head() << std::flush;

  const std::vector<result> compiling =
      compile_costs([&](const std::string& name) { return chosen.wants(name); });
  std::vector<result> results;
  std::vector<work> works;
  for (const row& r : all_rows()) {
    for (const shape& s : r.shapes) {
      const std::string name = r.name + "/" + s.name;
      if (!chosen.wants(name)) continue;
      try {
        const operands data(s.what);
        for (const int threads : r.threaded ? chosen.thread_counts : std::vector{1}) {
          const bool follows_one = threads != chosen.thread_counts.front() && r.threaded;
          results.push_back(
              measure(r, s, data, threads, peers, chosen, follows_one ? &results.back() : nullptr));
          works.push_back(s.what);
        }
      } catch (const std::exception& error) {
        throw std::runtime_error(name + ": " + error.what());
      }
    }
  }
  // A limit that was measured in a noisy moment is too low, and would excuse a slow shape.
  measure_limits_again();
  for (std::size_t i = 0; i < works.size(); ++i) {
    results[i].share = 1e9 * results[i].value / limit_for(works[i], results[i].threads);
  }
  for (const result& r : compiling) std::cout << results_line(results.emplace_back(r));
  if (results.empty())
    throw std::runtime_error("nothing matches the filter; --list names the shapes");

  std::string details;
  if (const std::string scaling = scaling_table(results); !scaling.empty())
    details += "\nweft on all threads against weft on one:\n\n" + scaling;
  if (!chosen.filtered)
    details += "\nThe machine's limits:\n\n" + limits_table(chosen.thread_counts);
  std::cout << "\n" << summary_table(summarise(results)) << details;
  if (!chosen.write_docs) return;
  results.resize(works.size());  // The docs give the costs of building apart from the kernels'.
  write_docs(results, setting, details, machine + "; " + build.compiler_name);
}

}  // namespace bench
