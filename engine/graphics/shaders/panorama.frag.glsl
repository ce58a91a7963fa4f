#include "picture.glsl"

in vec2 uv;

out vec4 pixel;

void main() {
    pixel = picture_at(uv);
}
