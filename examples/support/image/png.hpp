// Decodes a PNG file with libpng.
#pragma once

#include <png.h>

#include <csetjmp>
#include <cstddef>
#include <cstdio>
#include <new>
#include <string_view>

#include "decoded.hpp"

namespace imaging {

[[noreturn]] inline void on_png_error(png_structp png, png_const_charp message) {
  auto* trap = static_cast<error_trap*>(png_get_error_ptr(png));
  (void)std::snprintf(trap->message, sizeof trap->message, "%s", message);
  std::longjmp(trap->target, 1);
}

inline void read_png_bytes(png_structp png, png_bytep to, std::size_t count) {
  auto* rest = static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest->size()) png_error(png, "it is cut off");
  rest->remove_prefix(rest->copy(reinterpret_cast<char*>(to), count));
}

inline decoded decode_png(std::string_view file) {
  error_trap trap;
  struct handles {
    png_structp png = nullptr;
    png_infop info = nullptr;
    ~handles() { png_destroy_read_struct(&png, &info, nullptr); }
  } held;
  png_structp& png = held.png;
  png_infop& info = held.info;

  int passes = 1;
  trap.run([&] {
    const auto ignore = [](png_structp, png_const_charp) {};
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &trap, on_png_error, ignore);
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, &file, read_png_bytes);
    png_read_info(png, info);
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });

  decoded image{make_pixels(png_get_image_height(png, info), png_get_image_width(png, info)), {}};
  trap.run([&] {
    for (int pass = 0; pass < passes; ++pass) {
      for (index_t y = 0; y < image.rgb.extent(0); ++y)
        png_read_row(png, &image.rgb(y, 0, 0), nullptr);
    }
    png_read_end(png, info);
  });

  png_uint_32 size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &size, &exif) != 0) image.exif.assign(exif, exif + size);
  return image;
}

}  // namespace imaging
