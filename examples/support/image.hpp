// Reads a picture, and prepares it for an image classifier. Needs libjpeg and libpng.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include <weft/core.hpp>

#include "image/jpeg.hpp"
#include "image/orientation.hpp"
#include "image/png.hpp"
#include "image/resample.hpp"

/// A JPEG or PNG file as `[height, width, 3]` red, green and blue values, turned upright as its
/// EXIF data asks. Alpha is dropped, and 16-bit samples keep their high byte.
/// Throws a `std::runtime_error` that names the file.
inline weft::tensor<std::uint8_t, 3> read_image(const std::filesystem::path& path) {
  try {
    std::ifstream in(path, std::ios::binary);
    if (!in) throw std::runtime_error("it cannot be opened");
    std::string file(4, '\0');
    in.read(file.data(), std::ssize(file));
    const bool is_jpeg = file.starts_with("\xff\xd8\xff");
    if (!is_jpeg && file != "\x89PNG") throw std::runtime_error("it is not a JPEG or PNG file");
    std::ostringstream rest;
    rest << in.rdbuf();
    file += rest.str();
    return imaging::upright(is_jpeg ? imaging::decode_jpeg(file) : imaging::decode_png(file));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot read the image '" + path.string() + "': " + error.what());
  }
}

/// Scales `[height, width, channels]` so that its shorter side is `shorter_side`, and returns the
/// square of side `crop` in the middle. timm evaluates with `floor(crop / crop_pct)` and `crop`.
inline weft::tensor<std::uint8_t, 3> resize_and_crop(
    const weft::tensor_view<const std::uint8_t, 3>& image, weft::index_t shorter_side,
    weft::index_t crop) {
  if (image.size() == 0) throw std::invalid_argument("resize_and_crop: the image is empty");
  if (crop < 1 || crop > shorter_side) {
    throw std::invalid_argument("resize_and_crop: cannot crop " + std::to_string(crop) +
                                " pixels out of " + std::to_string(shorter_side));
  }
  const auto taps_along = [&](int axis) {
    const weft::index_t size = image.extent(axis);
    return imaging::centre_taps(
        size, size * shorter_side / std::min(image.extent(0), image.extent(1)), crop);
  };
  return imaging::resample(image, taps_along(0), taps_along(1));
}
