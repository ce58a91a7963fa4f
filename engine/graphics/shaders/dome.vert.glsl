// Fills the viewport.

uniform mat3 to_sky;  // from (x, y, 1) on the screen to a direction

out vec3 direction;

void main() {
    vec2 corner = 2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0;
    direction = to_sky * vec3(corner, 1.0);
    gl_Position = vec4(corner, 0.0, 1.0);
}
