// Opens every shader. Positions are in view space. Colours are linear light, or sRGB if CLASSIC.

struct Light {
    vec4 place;      // w = 1: a position; w = 0: the direction towards a distant light
    vec4 color;      // a: one over the range, or 0
    vec4 axis;       // w: the intensity
    vec4 cone;       // cosines of the outer and inner angles; z: the ambient intensity;
                     // w: the number of its shadow, from 1, or 0
};

// Filled by uniforms.py, in this order.
layout(std140) uniform Globals {
    mat4 projection;
    mat4 view;  // from the world's axes, with the camera's eye at the origin
    vec2 viewport;
    float light_count;
    float orthographic;
    vec4 ambient;
    vec4 bounce;  // what distant lights add to the surroundings
    vec4 fog;  // a: one over the visibility, negative if exponential, or 0
    Light lights[MAX_LIGHTS];
};

vec3 unit(vec3 vector) { return vector / max(length(vector), 1e-18); }

vec3 to_linear(vec3 srgb) {
    srgb = max(srgb, 0.0);
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

vec3 to_srgb(vec3 light) {
    light = clamp(light, 0.0, 1.0);
    return mix(light * 12.92, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}

#ifdef CLASSIC
vec3 decoded(vec3 srgb) { return max(srgb, 0.0); }
vec3 encoded(vec3 light) { return clamp(light, 0.0, 1.0); }
#else
vec3 decoded(vec3 srgb) { return to_linear(srgb); }
vec3 encoded(vec3 light) { return to_srgb(light); }
#endif

// The sRGB colour in which light from a position reaches the eye.
vec3 seen(vec3 light, vec3 position) {
#ifdef FOGGY
    float depth = min(length(position * fog.a), 1.0);
    float clear = fog.a < 0.0 ? exp(-depth / max(1.0 - depth, 0.01)) : 1.0 - depth;
    return mix(fog.rgb, encoded(light), clear);
#else
    return encoded(light);
#endif
}

#ifdef CUTS
uniform float cutoff;
bool is_cut(float opacity) { return opacity < cutoff - 1e-6; }
#else
bool is_cut(float opacity) { return false; }
#endif

#ifdef SOLID
float kept(float opacity) { return 1.0; }
#else
float kept(float opacity) { return opacity; }
#endif

vec3 towards_eye(vec3 position) {
    return orthographic > 0.0 ? vec3(0.0, 0.0, 1.0) : normalize(-position);
}
