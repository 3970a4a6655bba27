// Computes on several threads, after making the mistake that its argument names.
#include <string_view>

#include <weft/core.hpp>
#include <weft/io/npy.hpp>

int main(int argc, char** argv) {
  const std::string_view mistake = argc > 1 ? argv[1] : "";
  auto small = weft::empty<float>(3, 4);
  if (mistake == "shape") (void)(small + weft::empty<float>(5, 4));
  if (mistake == "index") small.at(3, 0) = 0;
  if (mistake == "file") small = weft::load_npy<float, 2>("absent.npy");

  constexpr weft::index_t size = 1 << 20;
  auto x = weft::empty<float>(size);
  for (float& value : x) value = 3;
  weft::thread_pool pool({.threads = 2});
  return eval(sum(x * x), {.threads = &pool}).item() == 9 * size ? 0 : 1;
}
