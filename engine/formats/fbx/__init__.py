"""FBX 7, binary and text."""
