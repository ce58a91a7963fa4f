// Morphing, then skinning, as in geometry/skinning.py. deformers.py packs the buffers.

#ifdef DEFORMED
uniform samplerBuffer rigging;  // for each vertex, its joints and weights; then each target
uniform samplerBuffer poses;    // for each instance, its palette and then its morph weights
uniform int vertex_count;
uniform int pair_count;         // texels of two joints and their weights, per vertex
uniform int target_count;
uniform int target_width;       // 1 for a position's offset, 2 with a normal's
uniform int joint_count;
uniform int first_pose;

int own_pose() {
    return first_pose + int(instance_number) * (3 * joint_count + (target_count + 3) / 4);
}

mat3x4 pull(int pose, vec2 influence) {
    int at = pose + 3 * int(influence.x);
    return influence.y * mat3x4(
        texelFetch(poses, at), texelFetch(poses, at + 1), texelFetch(poses, at + 2));
}

// Moves the point and morphs the normal. Returns the linear map that the skin applies there.
mat3 deform(int vertex, inout vec3 point, inout vec3 normal) {
    int pose = own_pose();
    for (int target = 0; target < target_count; target++) {
        float weight = texelFetch(poses, pose + 3 * joint_count + target / 4)[target % 4];
        if (weight != 0.0) {
            int at = vertex_count * pair_count + (target * vertex_count + vertex) * target_width;
            point += weight * texelFetch(rigging, at).xyz;
            if (target_width > 1) normal += weight * texelFetch(rigging, at + 1).xyz;
        }
    }
    if (joint_count == 0) return mat3(1.0);
    mat3x4 rows = mat3x4(0.0);
    for (int pair = 0; pair < pair_count; pair++) {
        vec4 influences = texelFetch(rigging, vertex * pair_count + pair);
        if (influences.y != 0.0) rows += pull(pose, influences.xy);
        if (influences.w != 0.0) rows += pull(pose, influences.zw);
    }
    point = vec4(point, 1.0) * rows;
    return transpose(mat3(rows));
}
#else
mat3 deform(int vertex, inout vec3 point, inout vec3 normal) { return mat3(1.0); }
#endif
