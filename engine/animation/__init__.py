"""Clips, assets and attributes, and pure operations on them. It knows no entities."""
