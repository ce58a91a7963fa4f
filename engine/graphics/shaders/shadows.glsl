// How much of each shadow-casting light reaches a point. shadows.py fills the block and the atlas.

#ifdef SHADOWS
struct Shadow {
    mat4 to_light;  // into a space where the light shines down -Z
    float first_level;
    float last_cascade;
    float slack;    // how far rounding may misplace a caster
    float near;     // of a spot light's projection
};

struct Cascade {
    vec4 scale;   // from the projected space to texels of the atlas, and depth
    vec4 offset;
    vec4 bounds;  // nothing casts outside these texels
};

layout(std140) uniform Shadows {
    vec4 view_heights;  // at the distance r, the view is x + y r high
    Shadow shadows[MAX_SHADOWS];
    Cascade cascades[MAX_SHADOWS * MAX_CASCADES];
};

uniform sampler2DRectShadow shadow_depths;
uniform sampler2DRect shadow_opacities;

// Points spread over the unit disc; z is the distance from its middle.
const vec3 TAPS[TAP_COUNT] = vec3[](TAP_PLACES);

float passing(vec3 place) {
    place.z = clamp(place.z, 0.0, 1.0);
    float light = texture(shadow_depths, place);
#ifdef TRANSLUCENT_SHADOWS
    vec2 layer = texture(shadow_opacities, place.xy).rg;
    if (layer.g > layer.r * (1.0 - place.z + 1e-6)) light *= 1.0 - layer.r;
#endif
    return light;
}

// `face` is the normal of the flat facet. `lift` is 1 for a surface that casts too, or else 0.
float unshadowed(int number, vec3 position, vec3 normal, vec3 face, float lift) {
    Shadow shadow = shadows[number];
    bool spot = (SPOTS >> number & 1) == 1;
    float view_height = view_heights.x + view_heights.y * length(position);
    float level = clamp(ceil(log2(view_height)) - shadow.first_level, 0.0, shadow.last_cascade);
    Cascade cascade = cascades[number * MAX_CASCADES + (spot ? 0 : int(level))];
    face = mat3(shadow.to_light) * face;
    vec3 point = (shadow.to_light * vec4(position, 1.0)).xyz;
    float texel = (spot ? -point.z : 1.0) / cascade.scale.x;
    // The edge widens smoothly with distance, which hides the step from one cascade to the next.
    float radius = clamp(view_height / TEXELS_PER_VIEW, 0.5 * texel, texel) * FILTER_TEXELS;

    // The taps lie in the facet's plane, so that it cannot shadow itself. They rise towards the
    // light as they spread, for a surface that curves, and most where the light grazes it.
    vec3 light = spot ? normalize(-point) : vec3(0.0, 0.0, 1.0);
    float facing = dot(face, light), grazing = 1.0 - max(facing, 0.0);
    vec3 outward = mat3(shadow.to_light) * normal * (radius * grazing * grazing + shadow.slack);
    point += lift * (outward + 0.5 * texel * light);
    vec3 slide = light / max(facing, 0.1);
    mat3 spread = radius * mat3(
        vec3(1.0, 0.0, 0.0) - slide * face.x, vec3(0.0, 1.0, 0.0) - slide * face.y, 0.6 * lift * light);

    // The projection of cascades.py, and its derivative.
    vec3 place = spot ? vec3(point.xy, -shadow.near) / -point.z : vec3(point.xy, -point.z);
    for (int axis = 0; axis < 3; axis++) {
        vec3 change = spread[axis];
        change = spot ? (vec3(change.xy, 0.0) + place * change.z) / -point.z : vec3(change.xy, -change.z);
        spread[axis] = change * cascade.scale.xxz;
    }
    place = place * cascade.scale.xxz + cascade.offset.xyz;

    bvec4 within = lessThan(vec4(cascade.bounds.xy, place.xy), vec4(place.xy, cascade.bounds.zw));
    if (!all(within) || (spot && point.z >= 0.0)) return 1.0;
    float total = 0.0;
    for (int tap = 0; tap < TAP_COUNT; tap++) total += passing(place + spread * TAPS[tap]);
    return total / float(TAP_COUNT);
}
#endif

// One number for each of the frame's shadows.
vec4 shadowing(vec3 position, vec3 normal, vec3 face, float lift) {
    vec4 light = vec4(1.0);
    // Not a loop: a software renderer reads a block far faster at a constant index.
#ifdef SHADOWS
    light.x = unshadowed(0, position, normal, face, lift);
#if SHADOWS > 1
    light.y = unshadowed(1, position, normal, face, lift);
#endif
#if SHADOWS > 2
    light.z = unshadowed(2, position, normal, face, lift);
#endif
#if SHADOWS > 3
    light.w = unshadowed(3, position, normal, face, lift);
#endif
#endif
    return light;
}

// Light i's share of them.
float share_of(int i, vec4 shadowing) {
    vec4 own = vec4(equal(vec4(lights[i].cone.w), vec4(1.0, 2.0, 3.0, 4.0)));
    return 1.0 - dot(own, 1.0 - shadowing);
}
