// Opens every vertex shader that draws instances. instances.py declares their fields.
#include "record.glsl"

mat3 linear_part() {
    return mat3(view) * transpose(
        mat3(instance_world_x.xyz, instance_world_y.xyz, instance_world_z.xyz));
}

vec3 placed(vec3 local) {
    vec3 point = vec4(local, 1.0) * mat3x4(instance_world_x, instance_world_y, instance_world_z);
    return (view * vec4(point, 1.0)).xyz;
}

// Carries normals as the inverse transpose does, up to scale, but exists for flattened shapes too.
mat3 cofactors(mat3 m) {
    vec3 sizes = abs(m[0]) + abs(m[1]) + abs(m[2]);
    m /= max(sizes.x + sizes.y + sizes.z, 1e-30);
    return mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

vec4 tinted(vec4 vertex_color) {
    return vec4(decoded(instance_color) * decoded(vertex_color.rgb),
                instance_opacity * vertex_color.a);
}
