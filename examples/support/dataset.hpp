// Loads, splits and draws labelled images.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <utility>

#include <weft/weft.hpp>

struct dataset {
  /// One image a row, scaled to [0, 1].
  weft::tensor<float, 2> images;
  weft::tensor<weft::index_t, 1> labels;
  weft::index_t classes = 0;
  /// The pixels in one line of an image.
  weft::index_t width = 0;

  weft::index_t size() const { return labels.size(); }

  dataset subset(const weft::tensor<weft::index_t, 1>& rows) const {
    return {take<0>(images, rows), take<0>(labels, rows), classes, width};
  }
};

/// An array of rank 1 to 4 as a matrix with the same first axis.
inline weft::tensor<float, 2> load_rows(const std::string& path) {
  const auto flat = [&](const auto& x) -> weft::tensor<float, 2> {
    if (x.size() == 0) throw std::runtime_error(path + " holds no elements");
    return reshape(x, x.extent(0), -1);
  };
  switch (weft::npy_shape(path).size()) {
    case 1: return flat(weft::load_npy<float, 1>(path));
    case 2: return flat(weft::load_npy<float, 2>(path));
    case 3: return flat(weft::load_npy<float, 3>(path));
    case 4: return flat(weft::load_npy<float, 4>(path));
    default:
      throw std::runtime_error(path + " must have 1 to 4 axes, the first counting the images");
  }
}

/// Takes one number for each image, or one row with a 1 at the image's class.
inline weft::tensor<weft::index_t, 1> load_labels(const std::string& path) {
  const weft::tensor<float, 2> rows = load_rows(path);
  if (!all_of((rows >= 0) & (rows < 10000) & (rows == floor(rows))).item()) {
    throw std::runtime_error(path + ": labels must be whole numbers from 0 to 9999");
  }
  if (rows.extent(1) == 1) return weft::cast<weft::index_t>(flatten(rows));
  if (!all_of(weft::sum<1>(rows) == 1).item()) {
    throw std::runtime_error(path + " must hold one label, or a one-hot row, for each image");
  }
  return weft::argmax<1>(rows);
}

/// The images and labels that the command line names, or else the bundled digits.
inline dataset load_dataset(int argc, char** argv) {
  if (argc != 1 && argc != 3) {
    throw std::runtime_error("give no arguments, or two: images.npy labels.npy");
  }
  const std::string images = argc == 3 ? argv[1] : WEFT_EXAMPLE_DATA "/digits-images.npy";
  const std::string labels = argc == 3 ? argv[2] : WEFT_EXAMPLE_DATA "/digits-labels.npy";
  dataset data{load_rows(images), load_labels(labels)};
  if (data.images.extent(0) != data.size()) {
    throw std::runtime_error(images + " holds " + std::to_string(data.images.extent(0)) +
                             " images, but " + labels + " holds " + std::to_string(data.size()) +
                             " labels");
  }
  if (!all_of(isfinite(data.images)).item())
    throw std::runtime_error(images + " holds NaN or infinity");

  const float darkest = min(data.images).item();
  const float span = max(data.images).item() - darkest;
  data.images = (data.images - darkest) / (span > 0 ? span : 1);
  data.classes = max(data.labels).item() + 1;
  const auto shape = weft::npy_shape(images);
  data.width = shape.size() == 3 ? shape[2] : std::lround(std::sqrt(data.images.extent(1)));
  return data;
}

/// Returns the training set, and then images 0, `period`, `2 * period`, ...
inline std::pair<dataset, dataset> hold_out_every(weft::index_t period, const dataset& data) {
  if (data.size() < 2) throw std::runtime_error("training needs at least 2 images");
  const auto held = weft::arange<weft::index_t>(0, data.size(), period);
  const auto nth = weft::arange<weft::index_t>(data.size() - held.size());
  return {data.subset(nth + floor_divide(nth, period - 1) + 1), data.subset(held)};
}

/// Draws a few images side by side, over what was predicted for them.
inline void draw_some(const dataset& data, const weft::tensor<weft::index_t, 1>& predicted) {
  const weft::index_t step = (data.width + 15) / 16;
  const int columns = std::max(2 * static_cast<int>((data.width + step - 1) / step), 16) + 2;
  const weft::index_t count = std::min<weft::index_t>(data.size(), 80 / columns);
  for (weft::index_t y = 0; (y + 1) * data.width <= data.images.extent(1); y += step) {
    for (weft::index_t i = 0; i < count; ++i) {
      std::string line;
      for (weft::index_t x = 0; x < data.width; x += step) {
        line.append(2, " .:+*#@"[std::lround(6 * data.images(i, y * data.width + x))]);
      }
      std::printf("%-*s", columns, line.c_str());
    }
    std::printf("\n");
  }
  for (weft::index_t i = 0; i < count; ++i) {
    const std::string caption =
        "read " + std::to_string(predicted(i)) + ", is " + std::to_string(data.labels(i));
    std::printf("  %-*s", columns - 2, caption.c_str());
  }
  std::printf("\n\n");
}
