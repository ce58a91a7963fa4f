// Gives shaded(), by one of two models.

uniform bool unlit;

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

#ifdef CLASSIC
#include "classic.glsl"
#else
#include "physical.glsl"
#endif
