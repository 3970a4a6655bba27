// The checks of shapes, and the wording of errors.
#include <weft/base/errors.inl.hpp>
#include <weft/tensor/shape.inl.hpp>
