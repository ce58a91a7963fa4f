#include "lighting.glsl"
#include "picture.glsl"
#include "casting.glsl"

uniform sampler2D glow;
uniform sampler2D polish;
uniform sampler2D bumps;
uniform sampler2D occlusion;
// Each is a texture's transform, with the number of its set of coordinates in the last corner.
uniform mat3 picture_placing;
uniform mat3 glow_placing;
uniform mat3 polish_placing;
uniform mat3 bumps_placing;
uniform mat3 occlusion_placing;
uniform bool picture_replaces;
uniform float normal_scale;
uniform float occlusion_strength;
uniform float solidity;  // 1 draws only opaque fragments, -1 only the others, 0 all

centroid in vec3 normal;
centroid in vec4 color;
in vec3 position;
in vec4 uvs;
in vec4 tangent;
flat in vec3 emissive;
flat in vec2 finish;
flat in vec3 specular;
flat in float fade;
flat in float outside;
flat in float hidden_winding;

out vec4 pixel;

vec2 placed_by(mat3 placing) {
    return (placing * vec3(placing[2][2] > 0.0 ? uvs.zw : uvs.xy, 1.0)).xy;
}

// The normal of the front, bent by the normal map.
vec3 bumped(vec3 front) {
    vec2 uv = placed_by(bumps_placing), a = dFdx(uv), b = dFdy(uv);
    vec3 bump = (texture(bumps, uv).xyz * 255.0 - 128.0) / 127.0 * vec3(vec2(normal_scale), 1.0);
    // Without tangents, they follow from how the coordinates change from pixel to pixel.
    float turn = sign(a.x * b.y - a.y * b.x);
    vec3 along_u = turn * (dFdx(position) * b.y - dFdy(position) * a.y);
    vec3 along_v = turn * (dFdy(position) * a.x - dFdx(position) * b.x);
    vec3 right = tangent.w == 0.0 ? along_u : tangent.xyz;
    right = unit(right - front * dot(front, right));
    vec3 up = cross(front, right);
    up *= sign(tangent.w == 0.0 ? dot(up, along_v) : tangent.w);
    return unit(mat3(right, up, front) * bump + 1e-6 * front);
}

void main() {
    float winding = gl_FrontFacing ? 1.0 : -1.0;
    vec3 face = normalize(cross(normalize(dFdx(position)), normalize(dFdy(position))));
    vec3 outward = dot(normal, normal) > 1e-8 ? normalize(winding * normal) : face;
    Point point = Point(position, outward, outward, face, color.rgb, finish, specular, 1.0);
    float opacity = color.a;
    vec3 emitted = emissive;
#ifdef HAS_PICTURE
    vec4 texel = picture_at(placed_by(picture_placing));
    point.base = decoded(texel.rgb) * (picture_replaces ? vec3(1.0) : color.rgb);
    opacity *= texel.a;
#endif
#ifdef HAS_GLOW
    emitted *= decoded(texture(glow, placed_by(glow_placing)).rgb);
#endif
#ifdef HAS_POLISH
    point.finish *= texture(polish, placed_by(polish_placing)).gb;
#endif
#ifdef HAS_BUMPS
    point.normal = winding * outside * bumped(winding * outside * outward);
#endif
#ifdef HAS_OCCLUSION
    point.occlusion = mix(1.0, texture(occlusion, placed_by(occlusion_placing)).r, occlusion_strength);
#endif
#if defined(HAS_PICTURE) && !defined(SOLID)
    if (texel.a < 0.002 || solidity * (opacity - 0.998) < 0.0) discard;
#endif
    if (is_cut(opacity)) discard;
    // Both sides stop the sun, but a lamp shines out of a solid that holds it.
#ifndef BOTH_SIDES
    if (winding == hidden_winding) discard;
#endif
#ifdef CASTING
    pixel = cast_by(kept(opacity) * fade * (1.0 - clearness(point.base, point.finish)));
#else
    vec4 light = shaded(point);
    pixel = vec4(seen(light.rgb + emitted, position), light.a * kept(opacity) * fade);
#endif
}
