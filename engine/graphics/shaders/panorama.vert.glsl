// One face of a cube around the eye.

uniform mat3 to_screen;  // from (x, y, 1) on the face to clip space's x, y and w

out vec2 uv;

void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec3 clip = to_screen * vec3(2.0 * uv - 1.0, 1.0);
    gl_Position = vec4(clip.xy, clip.z - 0.01, clip.z);
}
