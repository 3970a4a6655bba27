"""Formulas written plainly, beside the same under `torch.compile` and `jax.jit`."""

from __future__ import annotations

from typing import Any

from case import STEPS, Case, f32, indices


def rms_norm_then_product(xp: Any, x: Any, g: Any, w: Any) -> Any:
    return (x / xp.sqrt((x * x).mean(-1)[:, None] + 1e-5) * g) @ w


def layer_norm_of_sum(xp: Any, x: Any, r: Any, g: Any, b: Any) -> Any:
    d = x + r - (x + r).mean(-1)[:, None]
    return d / xp.sqrt((d * d).mean(-1)[:, None] + 1e-5) * g + b


def lstm_cell(xp: Any, nn: Any, z: Any, c: Any) -> Any:
    state = nn.sigmoid(z[:, 1]) * c + nn.sigmoid(z[:, 0]) * xp.tanh(z[:, 2])
    return state, nn.sigmoid(z[:, 3]) * xp.tanh(state)


def forces(xp: Any, x: Any, m: Any) -> Any:
    d = x - x[:, None]
    r = 1 / xp.sqrt((d * d).sum(-1)[:, :, None] + 0.01)
    return (d * (m * r * r * r)).sum(1)


def column_statistics(x: Any) -> Any:
    mean = x.mean(0)
    return mean, ((x - mean) ** 2).mean(0)


def standardised(xp: Any, x: Any) -> Any:
    mean, variance = column_statistics(x)
    return (x - mean) / xp.sqrt(variance + 1e-5)


def adamw(xp: Any, w: Any, g: Any, m: Any, v: Any) -> Any:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    return m, v, 0.999 * w - 0.01 * m / (xp.sqrt(v) + 1e-8)


def call_price(xp: Any, nn: Any, s: Any, k: Any, t: Any) -> Any:
    spread = 0.3 * xp.sqrt(t)
    d = (xp.log(s / k) + 0.065 * t) / spread
    held, paid = 1 + nn.erf(0.7071068 * d), 1 + nn.erf(0.7071068 * (d - spread))
    return 0.5 * (s * held - k * xp.exp(-0.02 * t) * paid)


def laplacian_3d(u: Any) -> Any:
    c = slice(1, -1)
    around = u[:-2, c, c] + u[2:, c, c] + u[c, :-2, c] + u[c, 2:, c] + u[c, c, :-2] + u[c, c, 2:]
    return around - 6 * u[c, c, c]


LAYERS = [
    *(
        Case(
            f"gated layer, {rows} x 512 to 1,024",
            {"x": f32(rows, 512), "g": f32(1024, 512), "u": f32(1024, 512), "out": f32(rows, 1024)},
            "out = silu(linear(x, g)) * linear(x, u);",
            compiled=lambda nn, x, g, u: nn.silu(x @ g.T) * (x @ u.T),
        )
        for rows in (256, 8)
    ),
    Case(
        "product, bias, GELU and residual",
        {"x": f32(1024, 256), "w": f32(256, 256), "b": f32(256), "out": f32(1024, 256)},
        "out = gelu(matmul(x, w) + b) + x;",
        compiled=lambda nn, x, w, b: nn.gelu(x @ w + b) + x,
    ),
    Case(
        "RMS norm before a product of 8 columns",
        {"x": f32(4096, 512), "g": f32(512), "w": f32(512, 8), "out": f32(4096, 8)},
        "out = matmul(x * rsqrt(mean<-1>(x * x, keepdims) + 1e-5) * g, w);",
        compiled=rms_norm_then_product,
    ),
    Case(
        "layer norm of a sum",
        {
            "x": f32(2048, 768),
            "r": f32(2048, 768),
            "g": f32(768),
            "b": f32(768),
            "out": f32(2048, 768),
        },
        """const auto d = x + r - mean<-1>(x + r, keepdims);
        out = d * rsqrt(mean<-1>(d * d, keepdims) + 1e-5) * g + b;""",
        compiled=layer_norm_of_sum,
    ),
    Case(
        "scaled and masked softmax",
        {"x": f32(48, 128, 128), "m": f32(128, 128), "out": f32(48, 128, 128)},
        "out = softmax(where(m > -0.5, x * 0.125, -1e9));",
        compiled=lambda xp, nn, x, m: nn.softmax(xp.where(m > -0.5, x * 0.125, -1e9), -1),
    ),
    Case(
        "the gates of an LSTM",
        {"z": f32(512, 4, 512), "c": f32(512, 512), "out_c": f32(512, 512), "out_h": f32(512, 512)},
        """const auto gate = [&](int k) { return slice(z, all, k); };
        const auto state = sigmoid(gate(1)) * c + sigmoid(gate(0)) * tanh(gate(2));
        eval_into(std::tie(out_c, out_h), std::tuple{state, sigmoid(gate(3)) * tanh(state)});""",
        compiled=lstm_cell,
    ),
    Case(
        "sums of 20 embeddings",
        {"table": f32(10_000, 64), "k": indices(10_000, 2048, 20), "out": f32(2048, 64)},
        "out = sum<1>(take<0>(table, k));",
        compiled=lambda table, k: table[k].sum(1),
    ),
    Case(
        "loss over a vocabulary of 16,000",
        {"h": f32(128, 256), "w": f32(16_000, 256), "k": indices(16_000, 128), "out": f32()},
        "out = mean(logsumexp<-1>(linear(h, w)) - sum<-1>(h * take<0>(w, k)));",
        compiled=lambda nn, h, w, k: (nn.logsumexp(h @ w.T, -1) - (h * w[k]).sum(-1)).mean(),
    ),
    Case(
        "AdamW on 1e6 parameters",
        {name: f32(1_000_000, low=0) for name in ("w", "g", "m", "v", "out_m", "out_v", "out_w")},
        """const auto m1 = 0.9 * m + 0.1 * g;
        const auto v1 = 0.999 * v + 0.001 * g * g;
        eval_into(std::tie(out_m, out_v, out_w),
                  std::tuple{m1, v1, 0.999 * w - 0.01 * m1 / (sqrt(v1) + 1e-8)});""",
        compiled=adamw,
    ),
]

PAIRS = [
    Case(
        "nearest of 256 centres, 64 dimensions",
        {"x": f32(10_000, 64), "c": f32(256, 64), "out": indices(1, 10_000)},
        "out = argmin<1>(sum<1>(c * c) - 2 * matmul(x, transpose(c)));",
        compiled=lambda x, c: ((c * c).sum(1) - 2 * (x @ c.T)).argmin(1),
    ),
    Case(
        "nearest of 32 centres, 3 dimensions",
        {"x": f32(50_000, 3), "c": f32(32, 3), "out": indices(1, 50_000)},
        "out = argmin<1>(sum<-1>(square(unsqueeze<1>(x) - c)));",
        compiled=lambda x, c: ((x[:, None] - c) ** 2).sum(-1).argmin(1),
    ),
    Case(
        "Gaussian kernel sums of 3-D points",
        {"x": f32(1500, 3), "y": f32(1500, 3), "b": f32(1500), "out": f32(1500)},
        "out = sum<1>(exp(-sum<-1>(square(unsqueeze<1>(x) - y))) * b);",
        compiled=lambda xp, x, y, b: (xp.exp(-((x[:, None] - y) ** 2).sum(-1)) * b).sum(1),
    ),
    Case(
        "forces between 3-D points",
        {"x": f32(1000, 3), "m": f32(1000, 1, low=0), "out": f32(1000, 3)},
        """const auto d = x - unsqueeze<1>(x);
        const auto r = rsqrt(sum<-1>(d * d, keepdims) + 0.01);
        out = sum<1>(d * (m * r * r * r));""",
        compiled=forces,
    ),
    Case(
        "log-likelihood of a Gaussian mixture",
        {"x": f32(20_000, 8), "c": f32(16, 8), "s": f32(16, 8), "p": f32(16), "out": f32()},
        "out = sum(logsumexp<1>(p - 0.5 * sum<-1>(square((unsqueeze<1>(x) - c) * s))));",
        compiled=lambda nn, x, c, s, p: nn.logsumexp(
            p - 0.5 * (((x[:, None] - c) * s) ** 2).sum(-1), 1
        ).sum(),
    ),
    Case(
        "L1 distances, 64 dimensions",
        {"x": f32(400, 64), "y": f32(400, 64), "out": f32(400, 400)},
        "out = sum<-1>(abs(unsqueeze<1>(x) - y));",
        compiled=lambda x, y: abs(x[:, None] - y).sum(-1),
    ),
    Case(
        "min-plus product at 256",
        {"a": f32(256, 256), "b": f32(256, 256), "out": f32(256, 256)},
        "out = min<1>(unsqueeze<2>(a) + b);",
        compiled=lambda xp, a, b: xp.amin(a[:, :, None] + b, 1),
    ),
]

STATISTICS = [
    Case(
        "mean and variance down columns",
        {"x": f32(10_000, 200), "out_mean": f32(200), "out_var": f32(200)},
        "eval_into(std::tie(out_mean, out_var), std::tuple{mean<0>(x), var<0>(x)});",
        compiled=column_statistics,
    ),
    Case(
        "standardised columns",
        {"x": f32(50_000, 20), "out": f32(50_000, 20)},
        "out = (x - mean<0>(x)) / sqrt(var<0>(x) + 1e-5);",
        compiled=standardised,
    ),
    Case(
        "cosine similarity of rows",
        {"a": f32(4000, 384), "b": f32(4000, 384), "out": f32(4000)},
        "out = sum<1>(a * b) * rsqrt(sum<1>(a * a) * sum<1>(b * b));",
        compiled=lambda xp, a, b: (a * b).sum(1) / xp.sqrt((a * a).sum(1) * (b * b).sum(1)),
    ),
]

OTHERS = [
    *(
        Case(
            f"100,000 products of {n} x {n} by {n} x {m}, and a sum",
            {"a": f32(100_000, n, n), "b": f32(100_000, n, m), "out": f32(100_000, n, m)},
            "out = matmul(a, b) + b;",
            compiled=lambda a, b: a @ b + b,
        )
        for n, m in ((3, 1), (4, 4))
    ),
    Case(
        "5-point stencil at 1,024",
        {"u": f32(1026, 1026), "out": f32(1024, 1024)},
        "out = 0.25 * (slice(u, lo, c) + slice(u, hi, c) + slice(u, c, lo) + slice(u, c, hi));",
        prepare=STEPS,
        compiled=lambda u: 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]),
    ),
    Case(
        "7-point stencil at 100",
        {"u": f32(102, 102, 102), "out": f32(100, 100, 100)},
        """out = slice(u, lo, c, c) + slice(u, hi, c, c) + slice(u, c, lo, c) + slice(u, c, hi, c) +
              slice(u, c, c, lo) + slice(u, c, c, hi) - 6 * slice(u, c, c, c);""",
        prepare=STEPS,
        compiled=laplacian_3d,
    ),
    Case(
        "Black-Scholes prices",
        {name: f32(500_000, low=0.5, high=2) for name in ("s", "k", "t", "out")},
        """const auto spread = 0.3 * sqrt(t);
        const auto d = (log(s / k) + 0.065 * t) / spread;
        const auto held = 1 + erf(0.7071068 * d);
        const auto paid = 1 + erf(0.7071068 * (d - spread));
        out = 0.5 * (s * held - k * exp(-0.02 * t) * paid);""",
        compiled=call_price,
    ),
]

CASES = [*LAYERS, *PAIRS, *STATISTICS, *OTHERS]
