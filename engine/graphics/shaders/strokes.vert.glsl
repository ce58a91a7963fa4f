// A line segment as a rectangle on the screen, with room for round ends. A point has no length.
#include "instance.glsl"
#include "deform.glsl"

layout(location = VERTEX_0) in vec3 segment_start;
layout(location = VERTEX_1) in vec4 vertex_color;
layout(location = VERTEX_2) in vec3 segment_end;
layout(location = VERTEX_3) in vec2 segment_vertices;

uniform float radius;  // in pixels
uniform float margin;  // pixels added for an edge that the fragment shader softens

flat out vec4 ends;  // both, in window coordinates
out vec4 color;
out vec3 position;
flat out float fade;

void main() {
    float far_end = float(gl_VertexID & 1), side = float(gl_VertexID & 2) - 1.0;
    vec3 start = segment_start, end = segment_end, no_normal = vec3(0.0);
    deform(int(segment_vertices.x), start, no_normal);
    deform(int(segment_vertices.y), end, no_normal);
    start = placed(start);
    end = placed(end);
    vec4 a = projection * vec4(start, 1.0), b = projection * vec4(end, 1.0);
    position = far_end > 0.0 ? end : start;
    fade = instance_fade;
    color = tinted(vertex_color) + vec4(decoded(instance_emissive), 0.0);

    // What lies behind the eye would project to the wrong side, so cut at the near plane first.
    float a_ahead = a.z + a.w, b_ahead = b.z + b.w;
    if (a_ahead < 0.0 && b_ahead < 0.0) {
        ends = vec4(0.0);
        gl_Position = vec4(0.0, 0.0, 2.0, 1.0);
        return;
    }
    if (a_ahead < 0.0 || b_ahead < 0.0) {
        float fraction = a_ahead / (a_ahead - b_ahead);
        if ((far_end > 0.0 ? b_ahead : a_ahead) < 0.0) position = mix(start, end, fraction);
        vec4 cut = mix(a, b, fraction);
        cut.z = -cut.w;
        if (a_ahead < 0.0) a = cut;
        else b = cut;
    }

    ends = (vec4(a.xy / a.w, b.xy / b.w) * 0.5 + 0.5) * viewport.xyxy;
    vec2 run = ends.zw - ends.xy;
    vec2 along = length(run) > 1e-3 ? normalize(run) : vec2(1.0, 0.0);
    vec2 outward = along * (2.0 * far_end - 1.0) + vec2(-along.y, along.x) * side;
    gl_Position = far_end > 0.0 ? b : a;
    gl_Position.xy += outward * (radius + margin) * 2.0 / viewport * gl_Position.w;
}
