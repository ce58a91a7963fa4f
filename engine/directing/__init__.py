"""What the edits of a Scene do: placing assets, and starting tweens, timelines and fades."""
