#pragma once

#include <type_traits>

namespace weft::detail {

template <class Signature>
class function_ref;

/// A borrowed callable, which lets a non-template function call back without allocating.
template <class Result, class... Args>
class function_ref<Result(Args...)> {
 public:
  function_ref() = default;

  template <class F, class = std::enable_if_t<!std::is_same_v<F, function_ref>>>
  function_ref(const F& f)
      : object_(&f), call_([](const void* object, Args... args) -> Result {
          return (*static_cast<const F*>(object))(args...);
        }) {}

  explicit operator bool() const { return call_ != nullptr; }
  Result operator()(Args... args) const { return call_(object_, args...); }

 private:
  const void* object_ = nullptr;
  Result (*call_)(const void*, Args...) = nullptr;
};

}  // namespace weft::detail
