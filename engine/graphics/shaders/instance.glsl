// Opens every vertex shader that draws instances. ordering.py packs these records.

layout(location = 0) in vec4 world_x;  // rows of the world matrix, with the eye at the origin
layout(location = 1) in vec4 world_y;
layout(location = 2) in vec4 world_z;
layout(location = 3) in vec4 instance_color;
layout(location = 4) in vec3 instance_emissive;
layout(location = 5) in vec2 instance_finish;  // roughness, metallic; or shininess, ambient
layout(location = 6) in vec4 instance_specular;  // w: its number within a deformed batch

mat3 linear_part() {
    return mat3(view_rotation) * transpose(mat3(world_x.xyz, world_y.xyz, world_z.xyz));
}

vec3 placed(vec3 local) {
    vec4 point = vec4(local, 1.0);
    return mat3(view_rotation) * vec3(dot(world_x, point), dot(world_y, point), dot(world_z, point));
}

// Carries normals as the inverse transpose does, up to scale, but exists for flattened shapes too.
mat3 cofactors(mat3 m) {
    vec3 sizes = abs(m[0]) + abs(m[1]) + abs(m[2]);
    m /= max(sizes.x + sizes.y + sizes.z, 1e-30);
    return mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

vec4 tinted(vec4 vertex_color) {
    return vec4(decoded(instance_color.rgb) * decoded(vertex_color.rgb),
                instance_color.a * vertex_color.a);
}
