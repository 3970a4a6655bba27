// Trains a network with one hidden layer to read handwritten digits.
//
//   ./run demo                          the digits in examples/data
//   ./run demo images.npy labels.npy    your own
#include <cmath>
#include <cstdio>
#include <iostream>

#include <weft/grad.hpp>

#include "support/dataset.hpp"
#include "support/timing.hpp"

using namespace weft;
using matrix = tensor<float, 2>;

struct dense {
  variable<float, 2> weights;
  variable<float, 1> bias;

  dense(int seed, index_t inputs, index_t outputs)
      : weights(normal<float>(seed, inputs, outputs) *
                std::sqrt(2.0 / static_cast<double>(inputs))),
        bias(zeros<float>(outputs)) {}

  // This returns a formula, not values: whatever the caller adds to it runs in the same kernel.
  auto operator()(const auto& x) const { return matmul(x, weights) + bias; }

  // One step against the gradient.
  void descend(float rate) {
    weights.mutable_value() -= rate * weights.grad();
    bias.mutable_value() -= rate * bias.grad();
    weights.zero_grad();
    bias.zero_grad();
  }
};

struct network {
  dense hidden;
  dense output;

  auto predict(const matrix& images) const { return argmax<-1>(output(relu(hidden(images)))); }

  // Learns from one batch, and returns its summed loss.
  float learn(const matrix& images, const matrix& wanted, float rate) {
    const variable loss = -sum(wanted * log_softmax<-1>(output(relu(hidden(images)))));
    backward(loss);
    const float step = rate / static_cast<float>(images.extent(0));
    for (dense* layer : {&hidden, &output}) layer->descend(step);
    return loss.item();
  }

  double accuracy(const dataset& data) const {
    return 100.0 * mean(predict(data.images) == data.labels).item();
  }
};

void train(network& net, const dataset& data) {
  constexpr int epochs = 40;
  constexpr index_t batch = 32;
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    const float rate = 0.5F * static_cast<float>(epochs + 1 - epoch) / epochs;
    const auto order = permutation(epoch, data.size());
    double loss = 0;
    for (index_t first = 0; first < data.size(); first += batch) {
      const auto chosen = slice(order, range(first, first + batch));
      loss += net.learn(take<0>(data.images, chosen),
                        one_hot<float>(take<0>(data.labels, chosen), data.classes), rate);
    }
    if (epoch % 5 == 0) {
      std::printf("epoch %2d   loss %.4f   training accuracy %5.1f%%\n", epoch,
                  loss / static_cast<double>(data.size()), net.accuracy(data));
    }
  }
}

void show_fusion(const matrix& x, const matrix& w, const tensor<float, 1>& b) {
  const auto formula = relu(matmul(x, w) + b);
  static_assert(plan_of<decltype(formula)>.kernels == 1);
  std::cout << "\nthe plan of relu(matmul(x, w) + b): " << explain(formula);

  matrix y = formula;
  matrix product = y;
  matrix shifted = y;
  const double fused = microseconds([&] { y = formula; });
  const double stepwise = microseconds([&] {
    product = matmul(x, w);
    shifted = product + b;
    y = relu(shifted);
  });
  std::printf("fused: %.0f us   one operation at a time: %.0f us\n\n", fused, stepwise);
}

int main(int argc, char** argv) try {
  const dataset data = load_dataset(argc, argv);
  const auto [training, held_out] = hold_out_every(5, data);

  constexpr index_t width = 256;
  network net{dense(1, data.images.extent(1), width), dense(2, width, data.classes)};
  train(net, training);

  show_fusion(data.images, net.hidden.weights.value(), net.hidden.bias.value());
  draw_some(held_out, net.predict(held_out.images));
  std::printf("held-out accuracy: %.1f%%\n", net.accuracy(held_out));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
