"""Writes flight.csv: a drone's figure of eight, logged as a noisy tracker would log it."""

from pathlib import Path

import numpy as np

random = np.random.default_rng(7)
times = np.arange(0, 20.001, 0.05)
angle = 2 * np.pi * times / 20
positions = np.column_stack([14 * np.sin(angle), 3 + 1.2 * np.cos(angle), 7 * np.sin(2 * angle)])
east, up, south = np.gradient(positions, times, axis=0).T
yaw = np.degrees(np.unwrap(np.arctan2(-east, -south)))
pitch = np.degrees(np.arctan2(up, np.hypot(east, south))) - 6
roll = 0.25 * np.gradient(yaw, times)

positions += random.normal(0, 0.004, positions.shape)
degrees = (np.column_stack([pitch, yaw, roll]) + random.normal(0, 0.15, positions.shape)) % 360
table = np.column_stack([times, positions, degrees])
file = Path(__file__).with_name("flight.csv")
np.savetxt(file, table, "%.3f", ",", header="t,x,y,z,rx,ry,rz", comments="")
