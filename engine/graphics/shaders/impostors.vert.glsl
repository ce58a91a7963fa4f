// A distant unit sphere, however stretched, as one rectangle in the plane of its outline.
#include "instance.glsl"

out vec2 disc;  // the outline is the unit circle
flat out vec3 center;
flat out mat3 axes;  // right, up and towards the eye, from the sphere's space to view space
flat out vec4 color;
flat out vec3 emissive;
flat out vec2 finish;
flat out vec3 specular;
flat out float fade;

void main() {
    mat3 linear = linear_part();
    center = placed(vec3(0.0));
    vec3 front = towards_eye(center) * cofactors(linear);
    front /= max(length(front), 1e-18);
    if (dot(linear * front, towards_eye(center)) < 0.0) front = -front;
    vec3 right = cross(abs(front.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0), front);
    right /= max(length(right), 1e-18);
    axes = linear * mat3(right, cross(front, right), front);

    // Half a pixel more on each side holds the soft edge.
    float half_pixel = (projection * vec4(center, 1.0)).w / (projection[1][1] * viewport.y);
    vec2 sizes = max(vec2(length(axes[0]), length(axes[1])), 1e-18);
    disc = vec2((gl_VertexID & 1) * 2 - 1, (gl_VertexID & 2) - 1) * (1.0 + half_pixel / sizes);
    color = tinted(vec4(1.0));
    emissive = decoded(instance_emissive);
    finish = instance_finish;
    specular = instance_specular;
    fade = instance_fade;
    gl_Position = projection * vec4(center + axes * vec3(disc, 0.0), 1.0);
}
