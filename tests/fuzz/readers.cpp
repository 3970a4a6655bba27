// A libFuzzer target for the readers of files. Any input must load or throw `io_error`.
//
// The first byte chooses the reader, and the rest is the file.
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>

namespace {

namespace fs = std::filesystem;

/// Touches every element, so that the sanitizer sees a view that is out of bounds.
template <class X>
void touch(const X& x) {
  volatile float sink = 0;
  for (const auto value : x) sink = static_cast<float>(value);
  (void)sink;
}

template <class Load>
void attempt(Load load) {
  try {
    load();
  } catch (const weft::io_error&) {
    return;
  }
}

void read_npy(const fs::path& path) {
  attempt([&] { touch(weft::load_npy<float, 0>(path)); });
  attempt([&] { touch(weft::load_npy<std::int64_t, 1>(path)); });
  attempt([&] { touch(weft::load_npy<double, 2>(path)); });
}

template <class Archive>
void read_archive(const fs::path& path) {
  const Archive file(path);
  for (const std::string& name : file.names()) {
    attempt([&] { touch(file.template get<std::int64_t, 1>(name)); });
    attempt([&] { touch(file.template get<double, 2>(name)); });
    if constexpr (std::is_same_v<Archive, weft::safetensors_file>) {
      attempt([&] { touch(file.template view<float, 2>(name)); });
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  constexpr const char* names[] = {"input.npy", "input.npz", "input.safetensors", "input.json"};
  const int kind = data[0] % 4;
  const fs::path path = names[kind];
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(data + 1), static_cast<std::streamsize>(size - 1));
  attempt([&] {
    (kind == 0   ? read_npy
     : kind == 1 ? read_archive<weft::npz_file>
                 : read_archive<weft::safetensors_file>)(path);
  });
  return 0;
}
