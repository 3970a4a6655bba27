// Decodes a JPEG file with libjpeg.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string_view>
#include <vector>

// clang-format off
#include <jpeglib.h>  // needs <cstdio> first
#include <jerror.h>
// clang-format on

#include "decoded.hpp"

namespace imaging {

[[noreturn]] inline void on_jpeg_error(j_common_ptr jpeg) {
  auto* trap = static_cast<error_trap*>(jpeg->client_data);
  static_assert(sizeof trap->message >= JMSG_LENGTH_MAX);
  jpeg->err->format_message(jpeg, trap->message);
  std::longjmp(trap->target, 1);
}

/// libjpeg only warns of a file that is cut off, and paints the rest grey.
inline void on_jpeg_message(j_common_ptr jpeg, int /*level*/) {
  if (jpeg->err->msg_code == JWRN_JPEG_EOF) on_jpeg_error(jpeg);
}

/// `inks` are as Adobe's programs store them, with 255 for none. No colour profile is applied.
inline void cmyk_to_rgb(const std::uint8_t* inks, std::uint8_t* rgb, index_t width) {
  for (index_t x = 0; x < width; ++x) {
    for (int c = 0; c < 3; ++c)
      rgb[3 * x + c] = static_cast<std::uint8_t>((inks[4 * x + c] * inks[4 * x + 3] + 127) / 255);
  }
}

inline decoded decode_jpeg(std::string_view file) {
  error_trap trap;
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg.client_data = &trap;
  errors.error_exit = on_jpeg_error;
  errors.emit_message = on_jpeg_message;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> cleanup(
      &jpeg, jpeg_destroy_decompress);
  trap.run([&] {
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(file.data()),
                 static_cast<unsigned long>(file.size()));
    jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&jpeg, TRUE);
  });

  const index_t width = jpeg.image_width;
  decoded image{make_pixels(jpeg.image_height, width), {}};
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    constexpr std::string_view label("Exif\0\0", 6);
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (image.exif.empty() && data.starts_with(label)) image.exif = data.substr(label.size());
  }

  const bool has_inks = jpeg.num_components == 4;
  jpeg.out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
  std::vector<std::uint8_t> inks(has_inks ? 4 * jpeg.image_width : 0);
  trap.run([&] {
    jpeg_start_decompress(&jpeg);
    while (jpeg.output_scanline < jpeg.output_height) {
      std::uint8_t* rgb = &image.rgb(jpeg.output_scanline, 0, 0);
      JSAMPROW row = has_inks ? inks.data() : rgb;
      jpeg_read_scanlines(&jpeg, &row, 1);
      if (has_inks) cmyk_to_rgb(row, rgb, width);
    }
  });
  return image;
}

}  // namespace imaging
