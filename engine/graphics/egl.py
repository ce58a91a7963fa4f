"""OpenGL on a machine with no display."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from OpenGL import EGL
from OpenGL.EGL.devices import devices
from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
from OpenGL.EGL.EXT.platform_device import EGL_PLATFORM_DEVICE_EXT
from OpenGL.error import Error

from engine.errors import EngineError

_PLATFORM_SURFACELESS = 0x31DD  # From EGL_MESA_platform_surfaceless, which PyOpenGL lacks.


class EglContext:
    """A context with no surface, on a GPU if one works and else in software."""

    def __init__(self) -> None:
        for platform, device in _candidates():
            try:
                self._display = eglGetPlatformDisplayEXT(platform, device, None)
                self._context = _create_context(self._display)
            except Error:
                continue
            if self._context:
                return
        raise EngineError("EGL found no driver for it")

    @contextmanager
    def current(self) -> Iterator[None]:
        self._make_current(self._context)
        try:
            yield
        finally:
            self._make_current(EGL.EGL_NO_CONTEXT)

    def close(self) -> None:
        # The display stays initialised, since every context in the process shares it.
        EGL.eglDestroyContext(self._display, self._context)

    def _make_current(self, context: Any) -> None:
        EGL.eglBindAPI(EGL.EGL_OPENGL_API)
        EGL.eglMakeCurrent(self._display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)


def _candidates() -> Iterator[tuple[int, Any]]:
    for device in sorted(devices(), key=lambda device: device.software):
        yield EGL_PLATFORM_DEVICE_EXT, device.handle
    yield _PLATFORM_SURFACELESS, None


def _create_context(display: Any) -> Any:
    if not display or not EGL.eglInitialize(display, None, None):
        return None
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    wanted = {
        EGL.EGL_SURFACE_TYPE: EGL.EGL_PBUFFER_BIT,
        EGL.EGL_RENDERABLE_TYPE: EGL.EGL_OPENGL_BIT,
    }
    configs, count = (EGL.EGLConfig * 1)(), (EGL.EGLint * 1)()
    EGL.eglChooseConfig(display, _attributes(wanted), configs, 1, count)
    if not count[0]:
        return None
    version = {
        EGL.EGL_CONTEXT_MAJOR_VERSION: 3,
        EGL.EGL_CONTEXT_MINOR_VERSION: 3,
        EGL.EGL_CONTEXT_OPENGL_PROFILE_MASK: EGL.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
        EGL.EGL_CONTEXT_OPENGL_FORWARD_COMPATIBLE: EGL.EGL_TRUE,
    }
    return EGL.eglCreateContext(display, configs[0], EGL.EGL_NO_CONTEXT, _attributes(version))


def _attributes(settings: dict[Any, Any]) -> Any:
    flat = [*(number for pair in settings.items() for number in pair), EGL.EGL_NONE]
    return (EGL.EGLint * len(flat))(*flat)
