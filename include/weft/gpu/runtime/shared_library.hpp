// A driver that is loaded at run time, so that a program starts on a machine without it.
#pragma once

#include <string>
#include <string_view>

#include <weft/base/errors.hpp>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace weft::detail::accel {

/// It is never unloaded, since drivers leave threads and exit handlers behind.
class shared_library {
 public:
  shared_library(std::string_view operation, const std::string& path)
      : operation_(operation), path_(path) {
#ifdef _WIN32
    handle_ = LoadLibraryA(path.c_str());
#else
    handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
#endif
  }

  explicit operator bool() const { return handle_ != nullptr; }

  /// Converts to any pointer to a function.
  struct symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  symbol operator[](const char* name) const {
    if (handle_ == nullptr) {
      fail<device_error>(operation_, {"there is no driver: cannot load ", path_});
    }
#ifdef _WIN32
    void* address = reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
#else
    void* address = dlsym(handle_, name);
#endif
    if (address == nullptr) fail<device_error>(operation_, {path_, " is too old: it lacks ", name});
    return {address};
  }

 private:
  std::string_view operation_;
  std::string path_;
  void* handle_ = nullptr;
};

}  // namespace weft::detail::accel
