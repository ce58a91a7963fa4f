"""What a player does to a scene: keys, the pointer, and presses at set times."""
