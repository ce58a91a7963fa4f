"""Shader programs, built from the files in shaders/."""

import re
from importlib.resources import files

import numpy as np
from OpenGL import GL

from engine.errors import EngineError
from engine.graphics import cascades, instances
from engine.graphics.uniforms import MAX_LIGHTS
from engine.motion.arrays import Array

SAMPLERS = (
    *("picture", "emissive_map", "roughness_map", "normal_map", "occlusion_map"),
    *("rigging", "poses", "studio", "shadow_depths", "shadow_opacities", "outlines"),
)
"""In the order of their texture units."""
BLOCKS = ("Globals", "Falloffs", "Shadows")
"""The uniform blocks, in the order of their bindings."""
_CONSTANTS = (
    f"MAX_LIGHTS {MAX_LIGHTS}",
    f"MAX_SHADOWS {cascades.MAX_SHADOWS}",
    f"MAX_CASCADES {cascades.MAX_CASCADES}",
    f"TEXELS_PER_VIEW {cascades.TEXELS_PER_VIEW:.1f}",
)


class Program:
    """NAME.vert.glsl and NAME.frag.glsl, linked in the current context with `defines` set."""

    def __init__(self, name: str, *defines: str) -> None:
        self._handle = GL.glCreateProgram()
        self._locations: dict[str, int] = {}
        for kind, suffix in ((GL.GL_VERTEX_SHADER, "vert"), (GL.GL_FRAGMENT_SHADER, "frag")):
            header = "#version 330 core\n"
            header += "".join(f"#define {define}\n" for define in (*_CONSTANTS, *defines))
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
        for binding, block in enumerate(BLOCKS):
            if (index := GL.glGetUniformBlockIndex(self._handle, block)) != GL.GL_INVALID_INDEX:
                GL.glUniformBlockBinding(self._handle, index, binding)
        self.use()
        self.set_integers(**{name: unit for unit, name in enumerate(SAMPLERS)})

    def use(self, **uniforms: float | Array) -> None:
        """Draw with this program from now on, with these float, bool, vector or 3x3 uniforms."""
        GL.glUseProgram(self._handle)
        for name, value in uniforms.items():
            if (location := self._location(name)) < 0:
                continue
            if not isinstance(value, np.ndarray):
                GL.glUniform1f(location, float(value))
            elif value.ndim == 2:
                GL.glUniformMatrix3fv(location, 1, True, value.ravel().tolist())
            else:
                getattr(GL, f"glUniform{len(value)}f")(location, *value.tolist())

    def set_integers(self, **uniforms: int) -> None:
        """The program must be in use."""
        for name, value in uniforms.items():
            GL.glUniform1i(self._location(name), value)

    def _location(self, name: str) -> int:
        if name not in self._locations:
            self._locations[name] = GL.glGetUniformLocation(self._handle, name)
        return self._locations[name]


def _source(name: str) -> str:
    if name == "record.glsl":
        return instances.declarations()
    text = (files("engine.graphics") / "shaders" / name).read_text(encoding="utf-8")
    return re.sub(r'#include "(.+)"', lambda match: _source(match[1]), text)


def _rejected(name: str, log: bytes | str) -> EngineError:
    text = log.decode(errors="replace") if isinstance(log, bytes) else log
    return EngineError(f"the OpenGL driver rejected the {name} shader: {text.strip()}")
