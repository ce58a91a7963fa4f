#include "instance.glsl"
#include "deform.glsl"

layout(location = VERTEX_0) in vec3 vertex_position;
layout(location = VERTEX_1) in vec4 vertex_color;
layout(location = VERTEX_2) in vec3 vertex_normal;
layout(location = VERTEX_3) in vec4 vertex_uvs;  // both sets
layout(location = VERTEX_4) in vec4 vertex_tangent;  // w: its handedness, or 0 for none

uniform bool double_sided;
uniform bool twice;  // each instance comes twice: its inside, then its outside

out vec3 position;
out vec4 uvs;
out vec4 tangent;
centroid out vec3 normal;
centroid out vec4 color;
flat out vec3 emissive;
flat out vec2 finish;
flat out vec3 specular;
flat out float fade;
flat out float outside;  // the winding of its front, which a mirror reverses
flat out float hidden_winding;  // 1 counter-clockwise, -1 clockwise, 0 neither

void main() {
    vec3 point = vertex_position, outward = vertex_normal;
    mat3 linear = linear_part() * deform(gl_VertexID, point, outward);
    mat3 normals = cofactors(linear);
    position = placed(point);
    normal = unit(normals * outward);
    color = tinted(vertex_color);
    uvs = vertex_uvs;
    emissive = decoded(instance_emissive);
    finish = instance_finish;
    specular = instance_specular;
    fade = instance_fade;

    outside = dot(normals[0], linear[0]) < 0.0 ? -1.0 : 1.0;
    tangent = vec4(unit(linear * vertex_tangent.xyz), outside * vertex_tangent.w);
    if (twice) hidden_winding = gl_InstanceID % 2 == 0 ? outside : -outside;
    else hidden_winding = double_sided ? 0.0 : -outside;
    gl_Position = projection * vec4(position, 1.0);
}
