"""Shader programs, built from the files in shaders/."""

import re
from importlib.resources import files

from OpenGL import GL

from engine.errors import EngineError
from engine.graphics.stage import MAX_LAMPS


class Program:
    """NAME.vert.glsl and NAME.frag.glsl, linked in the current context."""

    def __init__(self, name: str) -> None:
        self._handle = GL.glCreateProgram()
        self._locations: dict[str, int] = {}
        for kind, suffix in ((GL.GL_VERTEX_SHADER, "vert"), (GL.GL_FRAGMENT_SHADER, "frag")):
            header = f"#version 330 core\n#define MAX_LAMPS {MAX_LAMPS}\n"
            shader = GL.glCreateShader(kind)
            source = header + _source("common.glsl") + _source(f"{name}.{suffix}.glsl")
            GL.glShaderSource(shader, source)
            GL.glCompileShader(shader)
            if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
                raise _rejected(name, GL.glGetShaderInfoLog(shader))
            GL.glAttachShader(self._handle, shader)
            GL.glDeleteShader(shader)
        GL.glLinkProgram(self._handle)
        if not GL.glGetProgramiv(self._handle, GL.GL_LINK_STATUS):
            raise _rejected(name, GL.glGetProgramInfoLog(self._handle))

    def use(self, **uniforms: float) -> None:
        """Draw with this program from now on, with these float or bool uniforms."""
        GL.glUseProgram(self._handle)
        for name, value in uniforms.items():
            if name not in self._locations:
                self._locations[name] = GL.glGetUniformLocation(self._handle, name)
            GL.glUniform1f(self._locations[name], float(value))


def _source(name: str) -> str:
    text = (files("engine.graphics") / "shaders" / name).read_text(encoding="utf-8")
    return re.sub(r'#include "(.+)"', lambda match: _source(match[1]), text)


def _rejected(name: str, log: bytes | str) -> EngineError:
    text = log.decode(errors="replace") if isinstance(log, bytes) else log
    return EngineError(f"the OpenGL driver rejected the {name} shader: {text.strip()}")
