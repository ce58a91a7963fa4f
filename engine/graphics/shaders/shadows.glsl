// How much of each shadow-casting light reaches a point. shadows.py fills the block and the atlas.

#ifdef SHADOWS
struct Shadow {
    mat4 matrix;  // into the light's projected space
    vec4 source;  // w = 1: the light's position; w = 0: the direction towards it
    vec4 right;   // the axes of its maps
    vec4 up;
    vec4 levels;  // the first cascade's level, the last one's number, and the slack for rounding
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

// Two rings within the unit disc; z is the distance from its middle.
const int TAP_COUNT = 12;
const vec3 TAPS[TAP_COUNT] = vec3[](
    vec3(0.33, 0.14, 0.36), vec3(-0.14, 0.33, 0.36), vec3(-0.33, -0.14, 0.36),
    vec3(0.14, -0.33, 0.36), vec3(0.82, 0.0, 0.82), vec3(0.58, 0.58, 0.82),
    vec3(0.0, 0.82, 0.82), vec3(-0.58, 0.58, 0.82), vec3(-0.82, 0.0, 0.82),
    vec3(-0.58, -0.58, 0.82), vec3(0.0, -0.82, 0.82), vec3(0.58, -0.58, 0.82));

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
    float view_height = view_heights.x + view_heights.y * length(position);
    float level = clamp(ceil(log2(view_height)) - shadow.levels.x, 0.0, shadow.levels.y);
    Cascade cascade = cascades[number * MAX_CASCADES + int(level)];
    float texel = (shadow.matrix * vec4(position, 1.0)).w / cascade.scale.x;
    // The edge widens smoothly with distance, which hides the step from one cascade to the next.
    float radius = clamp(view_height / TEXELS_PER_VIEW, 0.5 * texel, texel) * FILTER_TEXELS;

    // The taps lie in the facet's plane, so that it cannot shadow itself. They rise towards the
    // light as they spread, for a surface that curves, and most where the light grazes it.
    vec3 light = normalize(shadow.source.xyz - position * shadow.source.w);
    float facing = dot(face, light), grazing = 1.0 - clamp(facing, 0.0, 1.0);
    vec3 slide = light / max(facing, 0.1);
    position += lift * (normal * (radius * grazing * grazing + shadow.levels.z) + light * 0.5 * texel);
    vec4 middle = shadow.matrix * vec4(position, 1.0);
    vec3 place = middle.xyz / middle.w;
    mat3 spread = radius * mat3(shadow.right.xyz - slide * dot(face, shadow.right.xyz),
                                shadow.up.xyz - slide * dot(face, shadow.up.xyz), 0.6 * lift * light);
    for (int axis = 0; axis < 3; axis++) {
        vec4 change = shadow.matrix * vec4(spread[axis], 0.0);
        spread[axis] = (change.xyz - place * change.w) / middle.w * cascade.scale.xyz;
    }
    place = place * cascade.scale.xyz + cascade.offset.xyz;

    bool covered = middle.w > 0.0 && all(greaterThan(place.xy, cascade.bounds.xy))
        && all(lessThan(place.xy, cascade.bounds.zw));
    if (!covered) return 1.0;
    float total = 0.0;
    for (int tap = 0; tap < TAP_COUNT; tap++) total += passing(place + spread * TAPS[tap]);
    return total / float(TAP_COUNT);
}
#endif

// One number for each of the frame's shadows.
vec4 shadowing(vec3 position, vec3 normal, vec3 face, float lift) {
    vec4 light = vec4(1.0);
#ifdef SHADOWS
    for (int i = 0; i < SHADOWS; i++) light[i] = unshadowed(i, position, normal, face, lift);
#endif
    return light;
}

// Light i's share of them.
float share_of(int i, vec4 shadowing) {
    vec4 own = vec4(equal(vec4(lights[i].cone.w), vec4(1.0, 2.0, 3.0, 4.0)));
    return 1.0 - dot(own, 1.0 - shadowing);
}
