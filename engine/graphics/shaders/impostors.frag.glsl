#include "lighting.glsl"
#include "casting.glsl"

in vec2 disc;
flat in vec3 center;
flat in mat3 axes;
flat in vec4 color;
flat in vec3 emissive;
flat in vec2 finish;
flat in vec3 specular;
flat in float fade;

out vec4 pixel;

void main() {
    float off_center = max(length(disc), 1e-6);
#ifdef CASTING
    // The disc of its outline casts the same shadow, and cannot darken the lit half.
    if (off_center > 1.0) discard;
    pixel = cast_by(kept(color.a) * fade * (1.0 - clearness(color.rgb, finish)));
#else
    vec2 outward = off_center > 1e-6 ? disc / off_center : vec2(1.0, 0.0);
    float per_pixel = length(vec2(dot(outward, dFdx(disc)), dot(outward, dFdy(disc))));
    float coverage = clamp((1.0 - off_center) / per_pixel + 0.5, 0.0, 1.0);
    if (coverage == 0.0) discard;

    float inside = min(off_center, 0.995);
    vec3 local = vec3(outward * inside, sqrt(1.0 - inside * inside));
    vec3 position = center + axes * local;
    mat3 m = axes / (length(axes[0]) + length(axes[1]));
    vec3 normal = normalize(mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * local);
    if (dot(normal, towards_eye(center)) < 0.0) normal = -normal;

    vec4 clip = projection * vec4(position, 1.0);
    gl_FragDepth = 0.5 * clip.z / clip.w + 0.5;
    vec4 light = shaded(Point(position, normal, normal, normal, color.rgb, finish, specular, 1.0));
    pixel = vec4(seen(light.rgb + emissive, position), light.a * kept(color.a) * fade * coverage);
#endif
}
