"""Vertex data and the shapes made from it: numpy only, with no OpenGL."""
