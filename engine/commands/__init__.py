"""What each command does, as functions. `cli` only parses flags, calls these and prints."""
