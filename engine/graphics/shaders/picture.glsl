uniform sampler2D picture;

// sRGB and opacity. textures.py stores their product, so that clear texels lend no colour.
vec4 picture_at(vec2 uv) {
    vec4 texel = texture(picture, uv);
    return vec4(texel.rgb / max(texel.a, 1e-6), texel.a);
}
