"""Blend clips into the pose so far, one after another."""

from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array
from engine.motion.quaternions import multiply
from engine.storage.store import Storage
from engine.storage.table import gather, scatter


class Blending(NamedTuple):
    shares: Array
    """For each channel or character."""
    additive: bool


def share_out(storage: Storage) -> Array:
    """For each clock, how far its clip pulls the pose so far towards its own.

    Pulling by each weight over the running total leaves their weighted average.
    """
    layers, clocks = storage.layers, storage.clocks
    layers.sort()
    weights = np.maximum(layers["weight"], 0).astype(np.float64)
    running = np.cumsum(weights)
    running -= (running - weights)[layers.firsts][layers.groups]
    at_rest = np.maximum(1 - np.add.reduceat(weights, layers.firsts), 0)
    # Two weights that should add up to 1 were each rounded to float32.
    running += np.where(at_rest < 1e-6, 0, at_rest)[layers.groups]
    pulls = np.where(layers["additive"], weights, weights / np.maximum(running, 1e-30))
    shares, rows = np.ones(clocks.count, np.float32), layers.clocks.index()
    scatter(shares, rows, pulls)

    phased = ~np.isnan(layers["phase"])
    if phased.any():
        times = layers["phase"] % 1 * gather(clocks["duration"], rows)
        scatter(clocks.eased, rows, np.where(phased, times, gather(clocks.eased, rows)))
    return shares


def mix(attribute: str, pose: Array, values: Array, blending: Blending) -> None:
    """Change (width, ...) `pose` in place. `values` is used up."""
    shares, additive = blending
    if attribute == "rotation" and additive:
        turn = np.zeros_like(values)
        turn[3] = 1
        _slerp(turn, values, shares)
        pose[...] = np.moveaxis(multiply(np.moveaxis(pose, 0, -1), np.moveaxis(turn, 0, -1)), -1, 0)
    elif attribute == "rotation":
        _slerp(pose, values, shares)
    elif attribute == "scale" and additive:
        pose *= 1 + (values - 1) * shares
    else:
        if not additive:
            pose *= 1 - shares
        values *= shares
        pose += values


def _slerp(pose: Array, values: Array, shares: Array) -> None:
    cosine = np.einsum("i...,i...->...", pose, values)
    # Below this angle, the weights are as good as linear.
    angle = np.arccos(np.minimum(np.abs(cosine), np.float32(0.9999999)))
    scale = 1 / np.sin(angle)
    turned = angle * shares
    angle -= turned
    pose *= np.sin(angle, out=angle) * scale
    values *= np.sin(turned, out=turned) * np.copysign(scale, cosine)
    pose += values
