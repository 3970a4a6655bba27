// The share of the CPUs that Linux's control groups allow this process, as in a container.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>

namespace weft::detail {

inline constexpr index_t no_quota = std::numeric_limits<index_t>::max();

#if defined(__linux__)

/// Empty if the file cannot be read.
WEFT_COLD inline std::string text_of_file(const std::string& path) {
  std::string text;
  if (std::FILE* file = std::fopen(path.c_str(), "re")) {
    char piece[1024];
    while (std::fgets(piece, sizeof piece, file) != nullptr) text += piece;
    (void)std::fclose(file);
  }
  return text;
}

/// Removes the text up to the first `separator`, and returns it.
WEFT_COLD inline std::string_view cut_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(field.size() < text.size() ? field.size() + 1 : field.size());
  return field;
}

inline bool lists_cpu(std::string_view controllers) {
  while (!controllers.empty()) {
    if (cut_field(controllers, ',') == "cpu") return true;
  }
  return false;
}

/// One group's own limit: microseconds of CPU time, and the period in which it may use them. With
/// no limit the first is "max" in version 2, and -1 in version 1.
WEFT_COLD inline index_t quota_of_group(const std::string& folder, bool is_version_2) {
  const std::string text = is_version_2 ? text_of_file(folder + "/cpu.max")
                                        : text_of_file(folder + "/cpu.cfs_quota_us") +
                                              text_of_file(folder + "/cpu.cfs_period_us");
  char* rest = nullptr;
  const index_t time = std::strtoll(text.c_str(), &rest, 10);
  const index_t period = std::strtoll(rest, nullptr, 10);
  return time > 0 && period > 0 ? (time - 1) / period + 1 : no_quota;
}

/// The lowest limit of `group` and of those above it, as far as they are mounted.
WEFT_COLD inline index_t quota_along(const std::string& root, std::string_view group,
                                     bool is_version_2) {
  index_t cpus = no_quota;
  const std::string mounts = text_of_file(root + "/proc/self/mountinfo");
  for (std::string_view lines = mounts; !lines.empty();) {
    // id parent device top folder options [tags...] - type source controllers
    std::string_view line = cut_field(lines, '\n');
    for (int skipped = 0; skipped < 3; ++skipped) cut_field(line, ' ');
    const std::string_view top = cut_field(line, ' ');
    const std::string folder = root + std::string(cut_field(line, ' '));
    while (!line.empty() && cut_field(line, ' ') != "-") continue;
    if (cut_field(line, ' ') != (is_version_2 ? "cgroup2" : "cgroup")) continue;
    cut_field(line, ' ');
    if (!is_version_2 && !lists_cpu(line)) continue;

    // A container may mount only the part of the tree from its own group, `top`, down.
    std::string_view below = group.starts_with(top) ? group.substr(top.size()) : "";
    for (std::string path = folder;; path.append("/").append(cut_field(below, '/'))) {
      cpus = lesser(cpus, quota_of_group(path, is_version_2));
      if (below.empty()) break;
    }
  }
  return cpus;
}

/// In CPUs, rounded up as oneTBB rounds it. `root` stands before every path.
WEFT_COLD inline index_t cpu_quota(const std::string& root = "") {
  index_t cpus = no_quota;
  const std::string groups = text_of_file(root + "/proc/self/cgroup");
  for (std::string_view lines = groups; !lines.empty();) {
    // hierarchy:controllers:group, where hierarchy 0 is that of version 2
    std::string_view line = cut_field(lines, '\n');
    const bool is_version_2 = cut_field(line, ':') == "0";
    if (lists_cpu(cut_field(line, ':')) || is_version_2) {
      cpus = lesser(cpus, quota_along(root, line, is_version_2));
    }
  }
  return cpus;
}

#else

inline index_t cpu_quota() { return no_quota; }

#endif

}  // namespace weft::detail
