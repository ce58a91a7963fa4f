"""The parts of the glTF writer."""
