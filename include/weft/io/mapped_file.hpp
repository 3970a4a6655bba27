// A file mapped into memory, read-only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

#include <weft/io/file.hpp>

#ifdef _WIN32
#include <io.h>

// Declared as <windows.h> declares them, which keeps its macros out of the user's program.
struct _SECURITY_ATTRIBUTES;
extern "C" {
__declspec(dllimport) void* __stdcall CreateFileMappingW(void*, _SECURITY_ATTRIBUTES*,
                                                         unsigned long, unsigned long,
                                                         unsigned long, const wchar_t*);
__declspec(dllimport) void* __stdcall MapViewOfFile(void*, unsigned long, unsigned long,
                                                    unsigned long, std::size_t);
__declspec(dllimport) int __stdcall UnmapViewOfFile(const void*);
__declspec(dllimport) int __stdcall VirtualUnlock(void*, std::size_t);
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) unsigned long __stdcall GetLastError();
}
#else
#include <sys/mman.h>
#endif

namespace weft::detail {

class mapped_file {
 public:
  /// Maps the first `bytes` of `file`, at least one. The mapping may outlive `file`.
  mapped_file(const input_file& file, index_t bytes) : size_(bytes) {
    const auto length = static_cast<std::size_t>(bytes);
#ifdef _WIN32
    constexpr unsigned long page_readonly = 2;
    constexpr unsigned long file_map_read = 4;
    void* handle = reinterpret_cast<void*>(_get_osfhandle(_fileno(file.handle())));
    void* section = CreateFileMappingW(handle, nullptr, page_readonly, 0, 0, nullptr);
    void* start =
        section == nullptr ? nullptr : MapViewOfFile(section, file_map_read, 0, 0, length);
    const auto code = static_cast<int>(GetLastError());
    if (section != nullptr) CloseHandle(section);
    if (start == nullptr)
      file.name.refuse({"cannot map it: ", std::system_category().message(code)});
#else
    void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, fileno(file.handle()), 0);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (start == MAP_FAILED) file.name.refuse_with_errno("cannot map it");
#endif
    data_ = static_cast<std::byte*>(start);
  }

  mapped_file(const mapped_file&) = delete;
  mapped_file& operator=(const mapped_file&) = delete;

  ~mapped_file() {
#ifdef _WIN32
    UnmapViewOfFile(data_);
#else
    munmap(data_, static_cast<std::size_t>(size_));
#endif
  }

  const std::byte* data() const { return data_; }

  /// Takes the bytes from `first` to `last` out of the process's resident set. They stay readable,
  /// so other threads may be using them.
  void release(index_t first, index_t last) const noexcept {
    if (first == last) return;
    // A page fault maps the page's neighbours too, as far as one page table reaches.
    constexpr index_t reach = 2 << 20;
    const auto skew = static_cast<index_t>(reinterpret_cast<std::uintptr_t>(data_) % reach);
    first = greater((first + skew) / reach * reach - skew, 0);
    last = lesser(round_up(last + skew, reach) - skew, size_);
#ifdef _WIN32
    // On pages that are not locked, this trims the working set.
    VirtualUnlock(data_ + first, static_cast<std::size_t>(last - first));
#else
    madvise(data_ + first, static_cast<std::size_t>(last - first), MADV_DONTNEED);
#endif
  }

 private:
  std::byte* data_ = nullptr;
  index_t size_;
};

}  // namespace weft::detail
