// Gives shaded(), by one of two models.

// A point of a surface, in view space.
struct Point {
    vec3 position;
    vec3 normal;
    vec3 smooth_normal;  // before a normal map bends it
    vec3 face;           // the normal of the flat facet
    vec3 base;
    vec2 finish;
    vec3 specular;
    float occlusion;     // how much of the surroundings' light reaches it
};

// How much light goes straight through. Frosted or deeply tinted glass hides more.
#ifdef TRANSMITS
uniform float transmission;
float clearness(vec3 base, vec2 finish) {
    float tint = 0.35 + 0.55 * dot(base, vec3(1.0 / 3.0));
    return transmission * (1.0 - finish.y) * (1.0 - 0.5 * finish.x) * tint;
}
#else
float clearness(vec3 base, vec2 finish) { return 0.0; }
#endif

// A block of its own, as Globals is full. xyz: the attenuation; w: its least value, or 0 for none.
layout(std140) uniform Falloffs {
    vec4 falloffs[MAX_LIGHTS];
};

// How much of light i carries as far as a position, and the direction towards the light.
float reaching(int i, vec3 position, out vec3 light) {
#ifdef LOCAL_LIGHTS
    vec3 offset = lights[i].place.xyz - position * lights[i].place.w;
    float span = max(length(offset), 1e-20);
    light = offset / span;
    float reach = span * lights[i].color.a;
    float fade = max(1.0 - reach * reach, 0.0);
    vec4 falloff = falloffs[i];
    float divisor = max(falloff.x + span * (falloff.y + span * falloff.z), falloff.w);
    return falloff.w > 0.0 ? step(reach, 1.0) / divisor : fade * fade;
#else
    light = lights[i].place.xyz / max(length(lights[i].place.xyz), 1e-20);
    return 1.0;
#endif
}

#if defined(UNLIT) || defined(CASTING)
vec4 shaded(Point point) { return vec4(point.base, 1.0); }
#elif defined(CLASSIC)
#include "classic.glsl"
#else
#include "physical.glsl"
#endif
