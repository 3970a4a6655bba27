// A program of release 0.1, whose results must stay what they were.
//
//   results check FOLDER    compares with what is recorded there
//   results record FOLDER   writes that, and is run only on the release itself
#include "files.h"
#include "formulas.h"
#include "networks.h"
#include "tensors.h"

int main(int count, char** arguments) {
  using namespace released;
  if (count != 3) return 2;
  const bool records = arguments[1] == std::string("record");
  const std::filesystem::path folder = arguments[2];
  std::cout << std::unitbuf;
  int wrong = 0;
  const auto run = [&](const std::string& name, auto part) {
    results.clear();
    part();
    if (records) write_results(folder / (name + ".txt"));
    wrong += compare_results(folder / (name + ".txt"));
    std::cout << name << ": " << results.size() << " results\n";
  };
  // The files of the release, and then files that are written afresh, must hold the same.
  const auto run_on_files = [&](const std::string& name, auto write, auto read) {
    const std::filesystem::path fresh = "fresh-0.1-" + name;
    std::filesystem::create_directories(fresh);
    if (records) write(folder);
    write(fresh);
    run(name, [&] { read(folder); });
    run(name, [&] { read(fresh); });
    std::filesystem::remove_all(fresh);
  };
  run("tensors", [] { tensors(), makers(), views(), threads_and_memory(), errors(); });
  run("formulas", [] { operators(), functions(), reductions(), assembling(); });
  run("networks", networks);
  run_on_files("npy", write_npy_files, read_npy_files);
#if defined(USES_ARCHIVES)
  run_on_files("archives", write_archives, read_archives);
#endif
  std::cout << wrong << " differ\n";
  return wrong == 0 ? 0 : 1;
}
