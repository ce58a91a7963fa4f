#include "lighting.glsl"
#include "picture.glsl"
#include "casting.glsl"

uniform sampler2D emissive_map;
uniform sampler2D roughness_map;
uniform sampler2D normal_map;
uniform sampler2D occlusion_map;
// Each is a texture's transform, with the number of its set of coordinates in the last corner.
uniform mat3 picture_transform;
uniform mat3 emissive_map_transform;
uniform mat3 roughness_map_transform;
uniform mat3 normal_map_transform;
uniform mat3 occlusion_map_transform;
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

vec2 uv_of(mat3 transform) {
    return (transform * vec3(transform[2][2] > 0.0 ? uvs.zw : uvs.xy, 1.0)).xy;
}

// The normal of the front, bent by the normal map.
vec3 bumped(vec3 front) {
    vec2 uv = uv_of(normal_map_transform), a = dFdx(uv), b = dFdy(uv);
    vec3 bump = (texture(normal_map, uv).xyz * 255.0 - 128.0) / 127.0;
    bump.xy *= normal_scale;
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
    vec4 texel = picture_at(uv_of(picture_transform));
    point.base = decoded(texel.rgb) * (picture_replaces ? vec3(1.0) : color.rgb);
    opacity *= texel.a;
#endif
#ifdef HAS_EMISSIVE_MAP
    emitted *= decoded(texture(emissive_map, uv_of(emissive_map_transform)).rgb);
#endif
#ifdef HAS_ROUGHNESS_MAP
    point.finish *= texture(roughness_map, uv_of(roughness_map_transform)).gb;
#endif
#ifdef HAS_NORMAL_MAP
    point.normal = winding * outside * bumped(winding * outside * outward);
#endif
#ifdef HAS_OCCLUSION_MAP
    float occlusion = texture(occlusion_map, uv_of(occlusion_map_transform)).r;
    point.occlusion = mix(1.0, occlusion, occlusion_strength);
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
