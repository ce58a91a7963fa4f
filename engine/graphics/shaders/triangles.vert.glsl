#include "instance.glsl"
#include "deform.glsl"

layout(location = 7) in vec3 vertex_position;
layout(location = 8) in vec4 vertex_color;
layout(location = 9) in vec3 vertex_normal;
layout(location = 10) in vec2 vertex_uv;

uniform mat3 uv_transform;
uniform bool double_sided;
uniform bool twice;  // each instance comes twice: its inside, then its outside

out vec3 position;
out vec2 uv;
centroid out vec3 normal;
centroid out vec4 color;
flat out vec3 emissive;
flat out vec2 finish;
flat out vec3 specular;
flat out float hidden_winding;  // 1 counter-clockwise, -1 clockwise, 0 neither

void main() {
    vec3 point = vertex_position, outward = vertex_normal;
    mat3 linear = linear_part() * deform(gl_VertexID, point, outward);
    mat3 normals = cofactors(linear);
    position = placed(point);
    normal = normals * outward;
    normal /= max(length(normal), 1e-18);
    color = tinted(vertex_color);
    uv = (uv_transform * vec3(vertex_uv, 1.0)).xy;
    emissive = decoded(instance_emissive);
    finish = instance_finish;
    specular = instance_specular.rgb;

    float outside = dot(normals[0], linear[0]) < 0.0 ? -1.0 : 1.0;
    if (twice) hidden_winding = gl_InstanceID % 2 == 0 ? outside : -outside;
    else hidden_winding = double_sided ? 0.0 : -outside;
    gl_Position = projection * vec4(position, 1.0);
}
