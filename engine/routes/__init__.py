"""Sensors, interpolators and routes: the VRML model, compiled to curves."""
