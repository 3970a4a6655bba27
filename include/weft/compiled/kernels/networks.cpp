// The kernels of the neural-network operators.
#include <weft/cpu/matmul.hpp>
#include <weft/cpu/take.hpp>

#include <weft/compiled/instances.hpp>

#include <weft/nn/cpu/attention.hpp>
#include <weft/nn/cpu/conv2d.hpp>
#include <weft/nn/cpu/pooling.hpp>
#include <weft/nn/embedding.hpp>
#include <weft/nn/linear.hpp>
