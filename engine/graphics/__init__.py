"""OpenGL contexts and the renderer. Only `frame` may be imported where OpenGL is not wanted."""
