"""Pose logs: tables of time, position and orientation."""
