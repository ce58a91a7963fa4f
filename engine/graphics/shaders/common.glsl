// Opens every shader. Positions are in view space and colours in linear light.

struct Lamp {
    vec4 place;      // w = 1: a position; w = 0: the direction towards a distant lamp
    vec4 color;      // a: one over the range, or 0
    vec4 axis;
    vec4 cone;       // cosines of the outer and inner angles
};

// Filled by stage.py, in this order.
layout(std140, row_major) uniform Stage {
    mat4 projection;
    mat4 view_rotation;
    vec2 viewport;
    float lamp_count;
    float orthographic;
    vec4 ambient;
    Lamp lamps[MAX_LAMPS];
};

vec3 to_linear(vec3 srgb) {
    srgb = max(srgb, 0.0);
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

vec3 to_srgb(vec3 light) {
    light = clamp(light, 0.0, 1.0);
    return mix(light * 12.92, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}

vec3 towards_eye(vec3 position) {
    return orthographic > 0.0 ? vec3(0.0, 0.0, 1.0) : normalize(-position);
}
