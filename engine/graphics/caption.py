"""Text in the top left corner: white on a dark plate, so that it reads on any background."""

import math

from OpenGL import GL
from PIL import Image, ImageDraw, ImageFont

from engine.graphics.programs import Program

# Set large and then shrunk, small text keeps its even spacing.
_OVERSAMPLING = 3


class Caption:
    """Draws a frame's caption, setting the text again only when it changes."""

    def __init__(self) -> None:
        self._program = Program("caption")
        self._texture = GL.glGenTextures(1)
        self._shown: tuple[str, int, tuple[int, int]] | None = None
        self._label_size = (0, 0)

    def draw(self, text: str, size: tuple[int, int], pixel_ratio: float) -> None:
        font_size = round(max(12 * pixel_ratio, size[1] / 36))
        margin = font_size * 2 // 3
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._texture)
        if self._shown != (text, font_size, size):
            lengths = (font_size, size[0] - 2 * margin, size[1])
            label = _label(text, *(length * _OVERSAMPLING for length in lengths))
            self._upload(label.reduce(_OVERSAMPLING))
            self._shown = (text, font_size, size)
        width, height = self._label_size
        GL.glViewport(margin, size[1] - margin - height, width, height)
        self._program.use()
        GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)

    def _upload(self, label: Image.Image) -> None:
        self._label_size = width, height = label.size
        rgba = (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, label.tobytes())
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, width, height, 0, *rgba)
        for setting in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, setting, GL.GL_NEAREST)


def _label(text: str, font_size: int, most_width: int, most_height: int) -> Image.Image:
    font = ImageFont.load_default(font_size)
    padding, line_height = font_size // 2, round(1.3 * font_size)
    lines: list[str] = []
    for paragraph in text.splitlines():
        first, *rest = paragraph.split(" ")
        lines.append(first)
        for word in rest:
            if font.getlength(f"{lines[-1]} {word}") <= most_width - 2 * padding:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
    width = math.ceil(max(map(font.getlength, lines))) + 2 * padding
    height = len(lines) * line_height + padding
    size = (max(1, min(width, most_width)), min(height, most_height))
    label = Image.new("RGBA", size)
    pen = ImageDraw.Draw(label)
    pen.rounded_rectangle((0, 0, size[0] - 1, size[1] - 1), padding // 2, fill=(24, 28, 36, 208))
    for row, line in enumerate(lines):
        pen.text((padding, padding // 2 + row * line_height), line, "white", font)
    return label
