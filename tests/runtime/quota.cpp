// The CPU quota, read from folders that are laid out as Linux lays out its control groups.
#if defined(__linux__)

#include <string>
#include <utility>

#include <weft/runtime/thread_pool.hpp>

#include "io/scratch.hpp"

using weft::index_t;
using weft::detail::no_quota;

namespace {

struct machine {
  files::scratch root{"unused"};

  machine(const char* groups, const char* mounts) {
    put("proc/self/cgroup", groups);
    put("proc/self/mountinfo", std::string("20 1 8:1 / / rw - ext4 /dev/sda1 rw\n") + mounts);
  }

  void put(const std::string& path, const std::string& text) const {
    files::fs::create_directories((root.folder / path).parent_path());
    std::ofstream(root.folder / path) << text;
  }
  index_t quota() const { return weft::detail::cpu_quota(root.folder.string()); }
};

constexpr const char* version_2 = "30 20 0:26 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n";

}  // namespace

TEST_CASE("quota: version 2 rounds up, and what is no limit or no number gives none") {
  const machine box("0::/\n", version_2);
  CHECK(box.quota() == no_quota);
  const std::pair<const char*, index_t> cases[] = {
      {"200000 100000\n", 2}, {"200001 100000\n", 3},
      {"1000 100000\n", 1},   {"max 100000\n", no_quota},
      {"5 0\n", no_quota},    {"150000\n", no_quota},
      {"", no_quota}};
  for (const auto& [text, cpus] : cases) {
    box.put("sys/fs/cgroup/cpu.max", text);
    CHECK(box.quota() == cpus);
  }
  CHECK(weft::detail::cpu_quota((box.root.folder / "absent").string()) == no_quota);
}

TEST_CASE("quota: the lowest of the groups above the process holds") {
  const machine box("0::/pods/a:b/job\n", version_2);
  box.put("sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n");
  box.put("sys/fs/cgroup/pods/a:b/job/cpu.max", "max 100000\n");
  box.put("sys/fs/cgroup/pods/cpu.max", "600000 100000\n");
  CHECK(box.quota() == 6);
  box.put("sys/fs/cgroup/pods/a:b/job/cpu.max", "200000 50000\n");
  CHECK(box.quota() == 4);
}

TEST_CASE("quota: version 1, in a container that mounts only its own part of the tree") {
  const machine box("5:cpuset:/x\n4:cpuacct,cpu:/docker/1f/job\n0::/\n",
                    "31 20 0:27 / /cg/set rw - cgroup cgroup rw,cpuset\n"
                    "32 20 0:28 /docker/1f /cg/cpu ro master:3 - cgroup cgroup rw,cpuacct,cpu\n");
  const auto limit = [&](const std::string& folder, const char* time) {
    box.put(folder + "/cpu.cfs_quota_us", time);
    box.put(folder + "/cpu.cfs_period_us", "100000\n");
  };
  limit("cg/set", "100000\n");
  limit("cg/cpu", "-1\n");
  CHECK(box.quota() == no_quota);
  limit("cg/cpu", "450000\n");
  CHECK(box.quota() == 5);
  limit("cg/cpu/job", "300000\n");
  CHECK(box.quota() == 3);
}

TEST_CASE("quota: it limits the default, and no count that is given") {
  weft::set_num_threads(0);
  const index_t real = std::exchange(weft::detail::threading.quota, 1);
  CHECK(weft::num_threads() == 1);
  CHECK(weft::thread_pool().thread_count() == 1);
  CHECK(weft::thread_pool({.threads = 2}).thread_count() == 2);
  weft::set_num_threads(2);
  CHECK(weft::num_threads() == 2);
  weft::set_num_threads(0);
  weft::detail::threading.quota = real;
}

#endif
