"""The mathematics of motion: numpy only, with no notion of entities."""
