#include "lighting.glsl"
#include "picture.glsl"

uniform sampler2D glow;
uniform sampler2D polish;
uniform bool picture_replaces;
uniform float solidity;  // 1 draws only opaque fragments, -1 only the others, 0 all

centroid in vec3 normal;
centroid in vec4 color;
in vec3 position;
in vec2 uv;
flat in vec3 emissive;
flat in vec2 finish;
flat in vec3 specular;
flat in float hidden_winding;

out vec4 pixel;

void main() {
    vec3 face = cross(normalize(dFdx(position)), normalize(dFdy(position)));
    vec4 base = color;
#ifdef HAS_PICTURE
    vec4 texel = picture_at(uv);
    base = vec4(decoded(texel.rgb) * (picture_replaces ? vec3(1.0) : base.rgb), base.a * texel.a);
#endif
    vec3 emitted = emissive;
#ifdef HAS_GLOW
    emitted *= decoded(texture(glow, uv).rgb);
#endif
    vec2 surface = finish;
#ifdef HAS_POLISH
    surface *= texture(polish, uv).gb;
#endif
#if defined(HAS_PICTURE) && !defined(SOLID)
    if (texel.a < 0.002 || solidity * (base.a - 0.998) < 0.0) discard;
#endif
    if (is_cut(base.a)) discard;
    float winding = gl_FrontFacing ? 1.0 : -1.0;
    if (winding == hidden_winding) discard;
    vec3 outward = normalize(dot(normal, normal) > 1e-8 ? winding * normal : face);
    vec3 light = shaded(position, outward, base.rgb, surface, specular) + emitted;
    pixel = vec4(seen(light, position), kept(base.a));
}
