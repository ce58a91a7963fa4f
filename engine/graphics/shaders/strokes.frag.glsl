uniform float radius;
uniform float margin;

flat in vec4 ends;
in vec4 color;
in vec3 position;
flat in float fade;

out vec4 pixel;

void main() {
    vec2 run = ends.zw - ends.xy, offset = gl_FragCoord.xy - ends.xy;
    float fraction = dot(offset, run) / max(dot(run, run), 1e-12);
    float gap = length(offset - clamp(fraction, 0.0, 1.0) * run);
    float coverage = 1.0;
    if (margin > 0.0) coverage = clamp(radius + 0.5 - gap, 0.0, 1.0);
    // Multisampling softens a line's sides; its round ends fill the joints.
    else if (gap > radius + 0.25 && (fraction <= 0.0 || fraction >= 1.0)) coverage = 0.0;
    if (coverage == 0.0 || is_cut(color.a)) discard;
    pixel = vec4(seen(color.rgb, position), kept(color.a) * fade * coverage);
}
