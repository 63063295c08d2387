"""The paper's equations in plain NumPy float64, with probabilities in place of logarithms."""

import numpy as np


def sigmoid(logits):
    return 1 / (1 + np.exp(-np.asarray(logits, np.float64)))


def joint(logits, z, theta):
    """P(y=i, z | x), as (rows, 2)."""
    g = sigmoid(logits)
    return np.column_stack([1 - g, g]) * np.asarray(theta, np.float64).T[np.asarray(z, int)]


def log_likelihood(logits, z, theta, weights):
    return weights @ np.log(joint(logits, z, theta).sum(axis=1))


def posterior(logits, z, theta):
    both = joint(logits, z, theta)
    return both[:, 1] / both.sum(axis=1)


def theta_update(c, z, weights):
    mass = np.stack([1 - c, c]) * weights
    return np.column_stack([mass[:, z == j].sum(axis=1) for j in (0, 1)]) / mass.sum(1)[:, None]


def cross_entropy(logits, c, weights):
    g = sigmoid(logits)
    return -weights @ ((1 - c) * np.log(1 - g) + c * np.log(g))


def mlp(params, x, activation):
    hidden = sorted(name for name in params if name not in ("input", "output"))
    *layers, last = ["input", *hidden, "output"] if "output" in params else ["input"]
    function = {"relu": lambda h: np.maximum(h, 0), "tanh": np.tanh, "sigmoid": sigmoid}[activation]

    def affine(h, name):
        return h @ np.asarray(params[name]["kernel"], float).T + np.asarray(params[name]["bias"])

    h = np.asarray(x, np.float64)
    for name in layers:
        h = function(affine(h, name))
    return affine(h, last)[:, 0]
