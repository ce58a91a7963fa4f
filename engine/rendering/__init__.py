"""From a scene to a Frame, and from frames to a film. It needs no OpenGL until it draws."""
