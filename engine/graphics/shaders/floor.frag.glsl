// Three layers over the background: a matte surface, its grid, and the darkness of its shadows.
#include "lighting.glsl"

uniform vec3 center;
uniform float radius;
uniform float spacing;
uniform float bold_every;
uniform vec2 eye_cell;
uniform vec3 color;
uniform float line_width;  // in pixels
uniform bool solid;
uniform bool shaded_side;

in vec3 offset;

out vec4 pixel;

const vec3 LUMINANCE = vec3(0.2126, 0.7152, 0.0722);

// How much of a pixel the lines at whole numbers cover. They go before they crowd together.
float grid(vec2 cells) {
    vec2 across = dFdx(cells), up = dFdy(cells);
    vec2 per_pixel = max(sqrt(across * across + up * up), 1e-12);
    vec2 gap = abs(fract(cells + 0.5) - 0.5) / per_pixel;
    vec2 lines = clamp(0.5 * line_width + 0.5 - gap, 0.0, min(line_width, 1.0));
    float crowding = max(per_pixel.x, per_pixel.y) * line_width;
    return max(lines.x, lines.y) * (1.0 - smoothstep(0.04, 0.3, crowding));
}

void main() {
    vec3 position = mat3(view) * offset, normal = view[1].xyz;
    vec2 cells = offset.xz / spacing + eye_cell;
    float lines = max(0.13 * grid(cells), 0.22 * grid(cells / bold_every));
    float present = 1.0 - smoothstep(0.3, 1.0, length(offset.xz - center.xz) / radius);
    if (present <= 0.0) discard;

    vec4 reach = shadowing(position, normal, normal, 0.0);
    vec3 open = ambient.rgb, shadowed = ambient.rgb;
    for (int i = 0; i < int(light_count); i++) {
        vec3 light;
        vec3 arriving = lights[i].color.rgb * shining(i, position, light);
        float direct = lights[i].axis.w * max(dot(normal, light), 0.0);
        open += arriving * (direct + lights[i].cone.z);
        shadowed += arriving * (direct * share_of(i, reach) + lights[i].cone.z);
    }
    vec3 base = decoded(color);
    vec3 bright = seen(rolled_off(base * open, vec3(0.0)), position);
    vec3 dark = seen(rolled_off(base * shadowed, vec3(0.0)), position);
    float darkness = shaded_side ? 1.0 - (dot(dark, LUMINANCE) + 1e-4) / (dot(bright, LUMINANCE) + 1e-4) : 0.0;
    darkness = max(darkness, 0.0) * present;

    // Towards the horizon it thins away, however far its edge is.
    float cover = present * smoothstep(0.0, 0.12, abs(dot(normal, towards_eye(position))));
    vec3 ink = dot(color, LUMINANCE) > 0.4 ? vec3(0.0) : min(2.0 * bright + 0.25, 1.0);
    vec4 layers = solid ? vec4(bright, 1.0) * cover : vec4(0.0);
    layers = mix(layers, vec4(ink, 1.0), lines * cover);
    layers = mix(layers, vec4(0.0, 0.0, 0.0, 1.0), darkness);
    // A shadow has the colour of the light that is left in it.
    if (solid) layers.rgb += cover * present * (dark - bright * dot(dark, LUMINANCE) / max(dot(bright, LUMINANCE), 1e-4));
    pixel = vec4(layers.rgb / max(layers.a, 1e-6), layers.a);
}
