// A rectangle around one glyph. The origin and the axes are in clip space.

layout(location = 0) in vec4 origin;
layout(location = 1) in vec4 across;
layout(location = 2) in vec4 up;
layout(location = 3) in vec4 color;
layout(location = 4) in vec4 box;
layout(location = 5) in float first_texel;
layout(location = 6) in float has_halo;

uniform vec2 picture_size;
uniform float halo_width;  // In ems, or 0 to draw the letters themselves.

out vec2 place;
flat out vec4 ink;
flat out vec2 height_range;
flat out int outline;

// Room for the soft edge, and for every sample of the pixels that it touches.
const float MARGIN_PIXELS = 1.25;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    place = mix(box.xy - halo_width, box.zw + halo_width, corner);

    // How far a step along each of the glyph's axes goes in pixels, at this corner.
    vec4 clip = origin + place.x * across + place.y * up;
    vec2 to_pixels = 0.5 * picture_size / clip.w;
    vec2 step_x = (across.xy - clip.xy * (across.w / clip.w)) * to_pixels;
    vec2 step_y = (up.xy - clip.xy * (up.w / clip.w)) * to_pixels;
    float area = abs(step_x.x * step_y.y - step_x.y * step_y.x);
    if (clip.w > 0.0 && area > 0.0) {
        vec2 margin = MARGIN_PIXELS * vec2(length(step_y), length(step_x)) / area;
        place += (2.0 * corner - 1.0) * min(margin, max(box.z - box.x, box.w - box.y) * 4.0);
    }

    gl_Position = origin + place.x * across + place.y * up;
    if (halo_width > 0.0 && has_halo == 0.0) gl_Position = vec4(0.0, 0.0, 0.0, 1.0);
    ink = color;
    height_range = box.yw;
    outline = int(first_texel);
}
