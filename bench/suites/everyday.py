"""Work that people do every day, beside the loop that they would write and NumPy."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from case import Array, Case, Input, f32, f64, indices, numbers, u8

N = 100_000


def softmax(x: Array) -> Any:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def standardised(x: Array, axes: tuple[int, ...]) -> Any:
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


ASSEMBLING = [
    Case(
        "`stack<1>` of three [N]",
        {"a": f32(N), "b": f32(N), "c": f32(N), "out": f32(N, 3)},
        "out = stack<1>(a, b, c);",
        loop="FOR(i, a_0) { out_data[3*i] = a(i); out_data[3*i+1] = b(i); out_data[3*i+2] = c(i); }",
        numpy=lambda a, b, c, out: np.stack((a, b, c), 1, out=out),
    ),
    Case(
        "`concat<1>` of [N, 3] and [N, 1]",
        {"a": f32(N, 3), "b": f32(N, 1), "out": f32(N, 4)},
        "out = concat<1>(a, b);",
        loop="FOR(i, a_0) { FOR(j, a_1) out(i, j) = a(i, j); FOR(j, b_1) out(i, a_1 + j) = b(i, j); }",
        numpy=lambda a, b, out: np.concatenate((a, b), 1, out=out),
    ),
    Case(
        "`roll<1>` of [N, 3]",
        {"a": f32(N, 3), "out": f32(N, 3)},
        "out = roll<1>(a, 1);",
        loop="FOR(i, a_0) FOR(j, a_1) out(i, j) = a(i, j == 0 ? a_1 - 1 : j - 1);",
        numpy=lambda a: np.roll(a, 1, 1),
    ),
    Case(
        "`take<0>` of [N, 3]",
        {"a": f32(N, 3), "k": indices(N, N), "out": f32(N, 3)},
        "out = take<0>(a, k);",
        loop="FOR(i, k_0) FOR(j, a_1) out(i, j) = a(k(i), j);",
        numpy=lambda a, k: a.take(k, 0),
    ),
    Case(
        "`take<1>` of 3 columns of [N, 5]",
        {"a": f32(N, 5), "k": numbers(4, 0, 2), "out": f32(N, 3)},
        "out = take<1>(a, k);",
        loop="FOR(i, a_0) FOR(j, k_0) out(i, j) = a(i, k(j));",
        numpy=lambda a, k: a.take(k, 1),
    ),
    Case(
        "`take` of N scalars from 1,000",
        {"a": f32(1000), "k": indices(1000, N), "out": f32(N)},
        "out = take(a, k);",
        loop="FOR(i, k_0) out(i) = a(k(i));",
        numpy=lambda a, k: a.take(k),
    ),
    Case(
        "`one_hot` of 10 classes",
        {"k": indices(10, N), "out": f32(N, 10)},
        "out = one_hot<float>(k, out.extent(1));",
        loop="FOR(i, k_0) FOR(j, out_1) out(i, j) = j == k(i);",
        numpy=lambda k: np.eye(10, dtype=np.float32).take(k, 0),
    ),
    Case(
        "nested `pad` of [2000, 8, 8]",
        {"a": f32(2000, 8, 8), "out": f32(2000, 10, 10)},
        "out = pad<1>(pad<2>(a, 1, 1), 1, 1);",
        loop="""std::fill_n(out_data, out_0 * out_1 * out_2, 0.0f);
            FOR(b, a_0) FOR(i, a_1) FOR(j, a_2) out(b, i + 1, j + 1) = a(b, i, j);""",
        numpy=lambda a: np.pad(a, ((0, 0), (1, 1), (1, 1))),
    ),
    Case(
        "`rope` of [32, 128, 64]",
        {"a": f32(32, 128, 64), "p": indices(1000, 128), "out": f32(32, 128, 64)},
        "out = rope(a, p);",
        loop="""const long h = a_2 / 2;
            std::vector<float> c(a_1 * h), s(a_1 * h);
            FOR(j, h) {
              const double rate = std::pow(10000.0, -double(j) / h);
              FOR(i, a_1) { c[i * h + j] = std::cos(p(i) * rate); s[i * h + j] = std::sin(p(i) * rate); }
            }
            FOR(b, a_0) FOR(i, a_1) FOR(j, h) {
              out(b, i, j) = a(b, i, j) * c[i * h + j] - a(b, i, j + h) * s[i * h + j];
              out(b, i, j + h) = a(b, i, j + h) * c[i * h + j] + a(b, i, j) * s[i * h + j];
            }""",
    ),
]

REARRANGING = [
    Case(
        "`reshape` of a broadcast, in a chain",
        {"a": f32(N), "b": f32(3 * N), "out": f32(3 * N)},
        "out = reshape(broadcast_to(unsqueeze<1>(a), a.size(), 3), -1) * b;",
        loop="const long n = b_0 / a_0; FOR(i, a_0) FOR(j, n) out(i * n + j) = a(i) * b(i * n + j);",
        numpy=lambda a, b: a.repeat(3) * b,
    ),
    Case(
        "`flatten` of a transpose, in a chain",
        {"a": f32(500, 600), "b": f32(300_000), "out": f32(300_000)},
        "out = flatten(transpose(a)) + b;",
        loop="FOR(j, a_1) FOR(i, a_0) out(j * a_0 + i) = a(i, j) + b(j * a_0 + i);",
        numpy=lambda a, b: a.T.ravel() + b,
    ),
    Case(
        "`transpose` of [N, 3, 3]",
        {"a": f32(N, 3, 3), "out": f32(N, 3, 3)},
        "out = transpose(a);",
        loop="FOR(b, a_0) FOR(i, a_2) FOR(j, a_1) out(b, i, j) = a(b, j, i);",
        numpy=lambda a, out: np.copyto(out, a.transpose(0, 2, 1)),
    ),
    Case(
        "`sum(a * transpose(b))` at 1024",
        {"a": f32(1024, 1024, low=0), "b": f32(1024, 1024, low=0), "out": f32()},
        "out = sum(a * transpose(b));",
        loop="double s = 0; FOR(i, a_0) FOR(j, a_1) s += a(i, j) * b(j, i); out() = s;",
        numpy=lambda a, b: (a * b.T).sum(),
    ),
    Case(
        "`flip` of RGB bytes",
        {"a": u8(480, 640, 3), "out": u8(480, 640, 3)},
        "out = flip<2>(a);",
        loop="FOR(y, a_0) FOR(x, a_1) FOR(c, a_2) out(y, x, c) = a(y, x, a_2 - 1 - c);",
        numpy=lambda a, out: np.copyto(out, a[:, :, ::-1]),
    ),
    Case(
        "mirroring RGB bytes",
        {"a": u8(480, 640, 3), "out": u8(480, 640, 3)},
        "out = flip<1>(a);",
        loop="FOR(y, a_0) FOR(x, a_1) FOR(c, a_2) out(y, x, c) = a(y, a_1 - 1 - x, c);",
        numpy=lambda a, out: np.copyto(out, a[:, ::-1]),
    ),
    Case(
        "outer products of [N, 3]",
        {"a": f32(N, 3), "b": f32(N, 3), "out": f32(N, 3, 3)},
        "out = unsqueeze<2>(a) * unsqueeze<1>(b);",
        loop="FOR(n, a_0) FOR(i, a_1) FOR(j, b_1) out(n, i, j) = a(n, i) * b(n, j);",
        numpy=lambda a, b, out: np.multiply(a[:, :, None], b[:, None], out=out),
    ),
]

SCATTERING = [
    Case(
        "`index_add` of N scalars to 1,000",
        {"a": f32(N), "k": indices(1000, N), "out": f32(1000)},
        "index_add(out, k, a);",
        loop="FOR(i, a_0) out(k(i)) += a(i);",
        numpy=lambda a, k, out: np.add.at(out, k, a),
    ),
    Case(
        "`index_add` of [N, 3] to N rows",
        {"a": f64(N, 3), "k": indices(N, N), "out": f64(N, 3)},
        "index_add(out, k, a);",
        loop="FOR(i, a_0) FOR(j, a_1) out(k(i), j) += a(i, j);",
    ),
    Case(
        "`index_copy<1>` of 300 columns",
        {"a": f32(1000, 300), "k": indices(1000, 300), "out": f32(1000, 1000)},
        "index_copy<1>(out, k, a);",
        loop="FOR(i, a_0) FOR(j, a_1) out(i, k(j)) = a(i, j);",
        numpy=lambda a, k, out: out.__setitem__((slice(None), k), a),
    ),
]

REDUCING = [
    Case(
        "`sum<0, 2>` of [4096, 32, 10]",
        {"a": f32(4096, 32, 10), "out": f32(32)},
        "out = sum<0, 2>(a);",
        loop="FOR(c, a_1) out(c) = 0; FOR(b, a_0) FOR(c, a_1) FOR(j, a_2) out(c) += a(b, c, j);",
        numpy=lambda a: a.sum(0).sum(1),
    ),
    Case(
        "group norm with channels last",
        {"a": f32(4, 784, 32, 4), "out": f32(4, 784, 32, 4)},
        "out = (a - mean<1, 3>(a, keepdims)) * rsqrt(var<1, 3>(a, keepdims) + 1e-5);",
        loop="""std::vector<float> m(a_2), v(a_2);
            FOR(b, a_0) {
              FOR(g, a_2) m[g] = v[g] = 0;
              FOR(p, a_1) FOR(g, a_2) FOR(c, a_3) m[g] += a(b, p, g, c);
              FOR(g, a_2) m[g] /= a_1 * a_3;
              FOR(p, a_1) FOR(g, a_2) FOR(c, a_3) v[g] += (a(b, p, g, c) - m[g]) * (a(b, p, g, c) - m[g]);
              FOR(g, a_2) v[g] = 1 / std::sqrt(v[g] / (a_1 * a_3) + 1e-5f);
              FOR(p, a_1) FOR(g, a_2) FOR(c, a_3) out(b, p, g, c) = (a(b, p, g, c) - m[g]) * v[g];
            }""",
        numpy=lambda a: standardised(a, (1, 3)),
    ),
    Case(
        "`softmax` of [N, 10]",
        {"a": f32(N, 10), "out": f32(N, 10)},
        "out = softmax(a);",
        loop="""FOR(i, a_0) {
              float m = a(i, 0), s = 0;
              FOR(j, a_1) m = std::max(m, a(i, j));
              FOR(j, a_1) s += out(i, j) = std::exp(a(i, j) - m);
              FOR(j, a_1) out(i, j) /= s;
            }""",
        numpy=lambda a: softmax(a),
    ),
    Case(
        "global average pooling of [16, 512, 7, 7]",
        {"a": f32(16, 512, 7, 7), "out": f32(16, 512, 1, 1)},
        "out = avg_pool2d(a, {.kernel = {a.extent(2), a.extent(3)}});",
        loop="""FOR(b, a_0) FOR(c, a_1) {
              float s = 0;
              FOR(i, a_2) FOR(j, a_3) s += a(b, c, i, j);
              out(b, c, 0, 0) = s / (a_2 * a_3);
            }""",
        numpy=lambda a: a.mean((2, 3)),
    ),
    Case(
        "`mean<0>` of [N, 3]",
        {"a": f64(N, 3), "out": f64(3)},
        "out = mean<0>(a);",
        loop="""FOR(j, a_1) out(j) = 0;
            FOR(i, a_0) FOR(j, a_1) out(j) += a(i, j);
            FOR(j, a_1) out(j) /= a_0;""",
        numpy=lambda a: a.mean(0),
    ),
    Case(
        "`cumsum<0>` of [300, 300]",
        {"a": f32(300, 300), "out": f32(300, 300)},
        "out = cumsum<0>(a);",
        loop="FOR(i, a_0) FOR(j, a_1) out(i, j) = a(i, j) + (i > 0 ? out(i - 1, j) : 0);",
        numpy=lambda a, out: a.cumsum(0, out=out),
    ),
]

BATCHED_LOOP = """FOR(n, a_0) FOR(i, a_1) FOR(j, b_2) {
      float s = 0;
      FOR(k, a_2) s += a(n, i, k) * b(n, k, j);
      out(n, i, j) = s;
    }"""

MULTIPLYING = [
    Case(
        "[N, 3, 3] by [N, 3, 1]",
        {"a": f32(N, 3, 3), "b": f32(N, 3, 1), "out": f32(N, 3, 1)},
        "out = matmul(a, b);",
        loop=BATCHED_LOOP,
        numpy=lambda a, b, out: np.matmul(a, b, out=out),
    ),
    Case(
        "[N, 4, 4] by [N, 4, 4]",
        {"a": f32(N, 4, 4), "b": f32(N, 4, 4), "out": f32(N, 4, 4)},
        "out = matmul(a, b);",
        loop=BATCHED_LOOP,
        numpy=lambda a, b, out: np.matmul(a, b, out=out),
    ),
    Case(
        "[N, 3] by [3, 3]",
        {"a": f32(N, 3), "b": f32(3, 3), "out": f32(N, 3)},
        "out = matmul(a, b);",
        loop="""FOR(i, a_0) FOR(j, b_1) {
              float s = 0;
              FOR(k, a_1) s += a(i, k) * b(k, j);
              out(i, j) = s;
            }""",
        numpy=lambda a, b, out: np.matmul(a, b, out=out),
    ),
    Case(
        "`fixed` 13 x 13 products",
        {"a": f32(13, 13), "b": f32(13, 13), "out": f32(13, 13)},
        "eval_into(out, matmul(x, y));",
        prepare="const fixed<float, 13, 13> x = a, y = b;",
        loop="""FOR(i, a_0) {
              FOR(j, b_1) out(i, j) = 0;
              FOR(k, a_1) FOR(j, b_1) out(i, j) += a(i, k) * b(k, j);
            }""",
        numpy=lambda a, b, out: np.matmul(a, b, out=out),
    ),
    Case(
        "`einsum` with a thin last operand",
        {"a": f32(400, 400), "b": f32(400, 400), "c": f32(400, 2), "out": f32(400, 2)},
        'out = einsum<"ij,jk,kl->il">(a, b, c);',
        numpy=lambda a, b, c: a @ (b @ c),
    ),
]

SMALL = [
    Case(
        "`a * b + c` on 16 elements",
        {"a": f32(16), "b": f32(16), "c": f32(16), "out": f32(16)},
        "out = a * b + c;",
        loop="FOR(i, a_0) out(i) = a(i) * b(i) + c(i);",
        nanoseconds=30,
    ),
    Case(
        "`row += s * column` on 16",
        {"a": f32(16, 16), "n": numbers(2, 5), "out": f32(16, 16)},
        "slice(out, n(0)) += 0.5F * slice(a, all, n(1));",
        loop="FOR(j, a_0) out(n(0), j) += 0.5f * a(j, n(1));",
        nanoseconds=30,
    ),
    Case(
        "`matmul(row, column).item()` on 16",
        {"a": f32(16, 16, low=0), "n": numbers(2, 5), "out": f32()},
        "out() = matmul(slice(a, n(0)), slice(a, all, n(1))).item();",
        loop="float s = 0; FOR(j, a_0) s += a(n(0), j) * a(j, n(1)); out() = s;",
        nanoseconds=30,
    ),
    Case(
        "`sum(a * b).item()` on 16",
        {"a": f32(16, low=0), "b": f32(16, low=0), "out": f32()},
        "out() = sum(a * b).item();",
        loop="float s = 0; FOR(j, a_0) s += a(j) * b(j); out() = s;",
        nanoseconds=30,
    ),
    Case(
        "`sum(a * take(b, k))` on 16",
        {"a": f32(16, low=0), "b": f32(100, low=0), "k": indices(100, 16), "out": f32()},
        "out() = sum(a * take(b, k)).item();",
        loop="float s = 0; FOR(j, a_0) s += a(j) * b(k(j)); out() = s;",
        nanoseconds=80,
    ),
    Case(
        "`transpose(a) + row` on 4 x 4",
        {"a": f32(4, 4), "b": f32(4), "out": f32(4, 4)},
        "out = transpose(a) + b;",
        loop="FOR(i, a_1) FOR(j, a_0) out(i, j) = a(j, i) + b(j);",
        nanoseconds=80,
    ),
    Case(
        "`matmul` of 4 x 4",
        {"a": f32(4, 4), "b": f32(4, 4), "out": f32(4, 4)},
        "out = matmul(a, b);",
        numpy=lambda a, b: a @ b,
        nanoseconds=80,
    ),
    Case(
        "`softmax` of 16",
        {"a": f32(16), "out": f32(16)},
        "out = softmax(a);",
        numpy=lambda a: softmax(a),
        nanoseconds=80,
    ),
]

BROADCASTING = [
    Case(
        "`a * pow(column, 1.5)`",
        {"a": f32(1000, 300), "b": f32(1000, 1, low=0), "out": f32(1000, 300)},
        "out = a * pow(b, 1.5);",
        loop="FOR(i, a_0) { const float p = std::pow(b(i, 0), 1.5f); FOR(j, a_1) out(i, j) = a(i, j) * p; }",
        numpy=lambda a, b, out: np.multiply(a, b**1.5, out=out),
    ),
    Case(
        "`eval_into(matrix, f(row))`",
        {"a": f32(300), "out": f32(1000, 300)},
        "eval_into(out, tanh(exp(a)));",
        loop="FOR(j, a_0) out(0, j) = std::tanh(std::exp(a(j))); FOR(i, out_0 - 1) FOR(j, a_0) out(i + 1, j) = out(0, j);",
        numpy=lambda a, out: np.copyto(out, np.tanh(np.exp(a))),
    ),
]

ORDERING = [
    Case(
        "`sort` of 1e6 floats",
        {"a": f32(10 * N), "out": f32(10 * N)},
        "out = sort(a);",
        numpy=lambda a: np.sort(a),
    ),
    Case(
        "`sort` of N doubles",
        {"a": f64(N), "out": f64(N)},
        "out = sort(a);",
        numpy=lambda a: np.sort(a),
    ),
    Case(
        "`sort` of 1e6 bytes",
        {"a": u8(10 * N), "out": u8(10 * N)},
        "out = sort(a);",
        numpy=lambda a: np.sort(a, kind="stable"),
    ),
    Case(
        "`sort` of rows of 10",
        {"a": f32(N, 10), "out": f32(N, 10)},
        "out = sort(a);",
        numpy=lambda a: np.sort(a),
    ),
    Case(
        "`sort` of rows of 1,000",
        {"a": f32(300, 1000), "out": f32(300, 1000)},
        "out = sort(a);",
        numpy=lambda a: np.sort(a),
    ),
    Case(
        "`argsort` of 1e6 floats",
        # They all differ, since NumPy's quickest sort is not stable.
        {
            "a": Input("float32", (10 * N,), make=lambda r: r.permutation(10 * N) / N - 5),
            "out": indices(1, 10 * N),
        },
        "out = argsort(a);",
        numpy=lambda a: np.argsort(a),
    ),
    Case(
        "`top_k` 50 of rows of 50,000",
        {"a": f32(8, 50_000), "out": f32(8, 50)},
        "out = top_k(a, 50).values;",
        numpy=lambda a: np.sort(np.partition(a, -50)[:, -50:])[:, ::-1],
    ),
]

SINGLE = [
    replace(
        Case(
            "`normal`",
            {"out": f32(10 * N)},
            "out = normal<float>(1, out.size());",
            numpy=lambda out: np.random.default_rng(1).standard_normal(dtype=np.float32, out=out),
        ),
        tolerance=np.inf,  # The generators differ.
    ),
    Case(
        "`full`",
        {"out": f32(N)},
        "out = full<float>(1.5, out.size());",
        loop="FOR(i, out_0) out(i) = 1.5f;",
        numpy=lambda out: out.fill(1.5),
    ),
    Case(
        "`pow(x, 0.5)`",
        {"a": f32(N, low=0), "out": f32(N)},
        "out = pow(a, 0.5);",
        loop="FOR(i, a_0) out(i) = std::sqrt(a(i));",
        numpy=lambda a: a**0.5,
    ),
    Case(
        "`pow(x, 2)`",
        {"a": f64(N), "out": f64(N)},
        "out = pow(a, 2);",
        loop="FOR(i, a_0) out(i) = std::pow(a(i), 2);",
        numpy=lambda a: a**2,
    ),
    Case(
        "`floor_divide(bytes, 16)`",
        {"a": u8(N), "n": numbers(16), "out": u8(N)},
        "out = floor_divide(a, int(n(0)));",
        loop="const int d = n(0); FOR(i, a_0) out(i) = a(i) / d;",
        numpy=lambda a, out: np.floor_divide(a, 16, out=out),
    ),
    Case(
        "`sin` of arguments up to 1e5",
        {"a": f32(N, low=0, high=1e5), "out": f32(N)},
        "out = sin(a);",
        loop="FOR(i, a_0) out(i) = std::sin(a(i));",
        numpy=lambda a, out: np.sin(a, out=out),
    ),
    Case(
        "`embedding` of a packed table",
        {"a": f32(4000, 256), "k": indices(4000, 512), "out": f32(512, 256)},
        "out = embedding(table, k);",
        prepare="const auto table = pack(a);",
        loop="FOR(i, k_0) FOR(j, a_1) out(i, j) = a(k(i), j);",
        numpy=lambda a, k: a.take(k, 0),
    ),
]

CONVOLUTION_LOOP = """FOR(y, out_2) {
      FOR(x, out_3) out(0, 0, y, x) = 0;
      FOR(c, w_1) FOR(i, w_2) FOR(j, w_3) FOR(x, out_3) out(0, 0, y, x) += a(0, c, y + i, x + j) * w(0, c, i, j);
    }"""

FILTERING = [
    Case(
        "3 x 3 convolution, 3 channels to 1",
        {"a": f32(1, 3, 258, 258), "w": f32(1, 3, 3, 3), "out": f32(1, 1, 256, 256)},
        "out = conv2d(a, w);",
        loop=CONVOLUTION_LOOP,
    ),
    Case(
        "a filter of 31 down one column",
        {"a": f32(1, 1, N + 30, 1), "w": f32(1, 1, 31, 1), "out": f32(1, 1, N, 1)},
        "out = conv2d(a, w);",
        loop="FOR(y, out_2) out_data[y] = 0; FOR(i, w_2) FOR(y, out_2) out_data[y] += a_data[y + i] * w_data[i];",
        numpy=lambda a, w: np.correlate(a.ravel(), w.ravel()),
    ),
    Case(
        "`max_pool2d` 2 x 2, channels first",
        {"a": f32(4, 16, 64, 64), "out": f32(4, 16, 32, 32)},
        "out = max_pool2d(a, {.kernel = 2});",
        loop="""FOR(b, a_0) FOR(c, a_1) FOR(y, out_2) FOR(x, out_3)
              out(b, c, y, x) = std::max(std::max(a(b, c, 2*y, 2*x), a(b, c, 2*y, 2*x + 1)),
                                         std::max(a(b, c, 2*y + 1, 2*x), a(b, c, 2*y + 1, 2*x + 1)));""",
    ),
]

CASES = [
    *ASSEMBLING,
    *REARRANGING,
    *SCATTERING,
    *REDUCING,
    *MULTIPLYING,
    *BROADCASTING,
    *ORDERING,
    *SINGLE,
    *FILTERING,
    *SMALL,
]
