uniform vec3 center;  // measured from the eye, along the world's axes
uniform float radius;

out vec3 offset;

void main() {
    offset = center + radius * vec3((gl_VertexID & 1) * 2 - 1, 0.0, (gl_VertexID & 2) - 1);
    gl_Position = projection * vec4(mat3(view) * offset, 1.0);
}
