"""The hot loops. Each takes plain arrays, with the row as the last axis, and fills others."""
