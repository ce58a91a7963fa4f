"""Unity animation clips (.anim)."""
