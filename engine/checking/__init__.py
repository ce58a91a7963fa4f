"""Finding faults in motion."""
