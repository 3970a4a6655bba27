// The C++ half of images_agree.py: `read_image IMAGE OUTPUT_NPY [SHORTER_SIDE CROP]`.
#include <exception>
#include <iostream>
#include <string>

#include <weft/io/npy.hpp>

#include "../../examples/support/image.hpp"

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 5)
    throw std::invalid_argument("usage: read_image IMAGE OUTPUT_NPY [SHORTER_SIDE CROP]");
  weft::tensor<std::uint8_t, 3> image = read_image(argv[1]);
  if (argc == 5) image = resize_and_crop(image, std::stoi(argv[3]), std::stoi(argv[4]));
  weft::save_npy(argv[2], image);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
