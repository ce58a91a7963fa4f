// What a caster leaves in a shadow map. Its nearness is weighted, so that the two filter together.
vec4 cast_by(float opacity) {
    return vec4(opacity, opacity * (1.0 - clamp(gl_FragCoord.z, 0.0, 1.0)), 0.0, 1.0);
}
