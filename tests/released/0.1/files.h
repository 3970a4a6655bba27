// Writes and reads files of every element type and rank. The release wrote those in recorded/.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>

#include "record.h"

#if defined(USES_ARCHIVES)
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>
#endif

namespace released {

using path = std::filesystem::path;

/// Calls `f(name, tensor)` for each element type, and for each rank.
template <class F>
void for_each_sample(F f) {
  [&]<class... T>(T...) {
    const auto ends = []<class U>(U) {
      if constexpr (std::is_integral_v<U>) {
        return tensor<U, 1>{std::numeric_limits<U>::min(), U{1}, std::numeric_limits<U>::max()};
      } else {
        return tensor<U, 1>{U(-0.0F), U(0.1F), U(-3e4F), U(std::numeric_limits<float>::infinity())};
      }
    };
    (f(type_name<T>(), ends(T{})), ...);
  }(bool{}, std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{},
    std::uint16_t{}, std::uint32_t{}, std::uint64_t{}, f16{}, bf16{}, float{}, double{});
  f("rank0", eighths());
  f("rank2", eighths(2, 3));
  f("rank3", eighths(2, 1, 3));
  f("rank4", eighths(1, 2, 1, 3));
  f("rank8", eighths(1, 2, 1, 1, 3, 1, 1, 2));
  f("empty", eighths(0, 4));
}

template <class T, std::size_t Rank>
void show_stored(const std::string& name, const tensor<T, Rank>& x) {
  note_elements(name.c_str(), listed(x.shape()), x.data(), x.size(), 0);
}

inline void write_npy_files(const path& folder) {
  for_each_sample(
      [&](const std::string& name, const auto& x) { save_npy(folder / (name + ".npy"), x); });
}

inline void read_npy_files(const path& folder) {
  for_each_sample([&]<class T, std::size_t Rank>(const std::string& name, const tensor<T, Rank>&) {
    note(name, listed(npy_shape(folder / (name + ".npy"))));
    show_stored(name, load_npy<T, Rank>(folder / (name + ".npy")));
  });
  EXACT(load_npy<double, 1>(folder / "i16.npy"));
  THROWS(io_error, load_npy<std::int8_t, 1>(folder / "i16.npy"));
  THROWS(io_error, load_npy<float, 1>(folder / "rank2.npy"));
}

#if defined(USES_ARCHIVES)

inline void write_archives(const path& folder) {
  std::vector<named_tensor> samples;
  for_each_sample([&](const std::string& name, const auto& x) { samples.emplace_back(name, x); });
  save_npz(folder / "stored.npz", samples);
  save_npz(folder / "compressed.npz", samples, {.compressed = true});
  save_safetensors(folder / "whole.safetensors", samples, {{"format", "pt"}, {"größe", "a \"b\""}});
  const auto x = eighths(2, 3);
  save_safetensors(folder / "shard-1.safetensors", {{"layer/wᵀ", transpose(x)}});
  save_safetensors(folder / "shard-2.safetensors", {{"b", x + 1}, {"unlisted", x}});
  // weft writes no index.
  std::ofstream(folder / "model.safetensors.index.json")
      << R"({"weight_map": {"layer/wᵀ": "shard-1.safetensors", "b": "shard-2.safetensors"}})"
      << '\n';
}

template <class File>
void read_archive(const File& file) {
  NOTE(listed(file.names()), file.contains("f32"), file.contains("absent"));
  for_each_sample([&]<class T, std::size_t Rank>(const std::string& name, const tensor<T, Rank>&) {
    note(name,
         words(file.element_type(name), file.template holds<T>(name), listed(file.shape(name))));
    show_stored(name, file.template get<T, Rank>(name));
  });
  THROWS(io_error, file.shape("absent"));
}

inline void read_archives(const path& folder) {
  read_archive(npz_file(folder / "stored.npz"));
  read_archive(npz_file(folder / "compressed.npz"));
  const safetensors_file whole(folder / "whole.safetensors");
  read_archive(whole);
  for (const auto& [key, value] : whole.metadata()) note(key, value);
  EXACT(whole.view<float, 2>("rank2"));
  THROWS(io_error, whole.view<double, 2>("rank2"));
  const safetensors_file sharded(folder / "model.safetensors.index.json");
  NOTE(listed(sharded.names()));
  EXACT(sharded.get<float, 2>("layer/wᵀ"));
  EXACT(sharded.get<float, 2>("b"));
}

#endif

}  // namespace released
