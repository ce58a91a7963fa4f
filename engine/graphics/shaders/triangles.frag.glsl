#include "lighting.glsl"

centroid in vec3 normal;
centroid in vec4 color;
in vec3 position;
flat in vec3 emissive;
flat in vec2 finish;
flat in float hidden_winding;

out vec4 pixel;

void main() {
    vec3 face = cross(normalize(dFdx(position)), normalize(dFdy(position)));
    float winding = gl_FrontFacing ? 1.0 : -1.0;
    if (winding == hidden_winding) discard;
    vec3 outward = normalize(dot(normal, normal) > 1e-8 ? winding * normal : face);
    pixel = vec4(to_srgb(shaded(position, outward, color.rgb, finish) + emissive), color.a);
}
