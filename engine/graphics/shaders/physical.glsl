// Lambert diffuse and GGX specular, both times pi so that intensity 1 shows a surface's own colour.
#include "shadows.glsl"

uniform sampler3D studio;

float fifth_power(float x) { return (x * x) * (x * x) * x; }

float peak_of(vec3 light) { return max(light.r, max(light.g, light.b)); }

// As reaching(), within a spot light's cone.
float shining(int i, vec3 position, out vec3 light) {
    float strength = reaching(i, position, light);
#ifdef LOCAL_LIGHTS
    strength *= smoothstep(lights[i].cone.x, lights[i].cone.y, dot(-light, lights[i].axis.xyz));
#endif
    return strength;
}

// The light of the surroundings along a direction in view space, blurred by roughness.
float studio_light(vec3 direction, float roughness) {
    vec3 way = direction * mat3(view);
    way /= abs(way.x) + abs(way.y) + abs(way.z);
    vec2 place = way.xz + max(-way.y, 0.0) * (2.0 * step(0.0, way.xz) - 1.0);
    vec3 size = vec3(textureSize(studio, 0));
    return textureLod(studio, (vec3(0.5 * place + 0.5, roughness) * (size - 1.0) + 0.5) / size, 0.0).r;
}

// Khronos's PBR Neutral curve, but with its knee above the diffuse light, which so stays exact.
// Too much light keeps its hue at first, and then lets the weaker channels fill up.
vec3 rolled_off(vec3 diffuse, vec3 specular) {
    vec3 light = diffuse + specular;
    float peak = max(peak_of(light), 1e-9), knee = clamp(peak_of(diffuse), 0.76, 1.0);
    float room = 1.0 - knee, excess = max(peak - knee, 0.0);
    float shown = min(peak, knee) + room * excess / max(room + excess, 1e-9);
    return mix(min(light, shown), light * (shown / peak), 1.0 / (1.0 + 1.5 * (peak - shown)));
}

// Linear light, and how much it covers of what lies behind.
vec4 shaded(Point point) {
    vec3 position = point.position, normal = point.normal, base = point.base;
    float roughness = clamp(point.finish.x, 0.06, 1.0), metallic = clamp(point.finish.y, 0.0, 1.0);
    float alpha = roughness * roughness, alpha2 = alpha * alpha;
    vec3 eye = towards_eye(position);
    float facing = clamp(dot(normal, eye), 1e-3, 1.0);
    // Under GGX alone a rough metal is dark and flat, so as it roughens it turns nearly matte.
    float scattered = alpha * roughness;
    vec3 albedo = base * mix(1.0, 0.6 * scattered, metallic);
    // A fully rough non-metal is matte: it has no highlight at all.
    float gloss = mix(1.0 - alpha, 1.0 - 0.7 * scattered, metallic);
    vec3 head_on = mix(vec3(0.04), base, metallic);

    // A metal shows little but its surroundings, which the lights would brighten too.
    vec3 around = ambient.rgb + metallic * bounce.rgb;
#ifdef SHINY
    // The faint, blurred reflection in a rough non-metal is not worth looking up.
    float distinct = max(metallic, 1.0 - smoothstep(0.35, 0.5, roughness));
    vec3 mirrored = mix(reflect(-eye, normal), normal, 0.7 * alpha2);
    around *= mix(1.0, studio_light(mirrored, point.finish.x), distinct);
#endif
    // No metal reflects less of any colour than glass does, so bright lamps show pale in it.
    vec3 rim = mix(max(head_on, 0.04), vec3(1.0), (1.0 - roughness) * fifth_power(1.0 - facing));
    vec3 diffuse = ambient.rgb * albedo * point.occlusion;
    vec3 specular = around * rim * point.occlusion;

    vec4 reach = shadowing(position, point.smooth_normal, point.face, 1.0);
    for (int i = 0; i < int(light_count); i++) {
        vec3 light;
        vec3 arriving = lights[i].color.rgb * shining(i, position, light);
        float lit = max(dot(normal, light), 0.0);
        vec3 direct = arriving * lights[i].axis.w * lit * share_of(i, reach);

        vec3 halfway = (light + eye) / max(length(light + eye), 1e-6);
        float aligned = clamp(dot(normal, halfway), 0.0, 1.0);
        float spread = aligned * aligned * (alpha2 - 1.0) + 1.0;
        float visible = 0.5 / mix(2.0 * lit * facing, lit + facing, alpha);
        vec3 fresnel = mix(head_on, vec3(1.0), fifth_power(clamp(1.0 - dot(eye, halfway), 0.0, 1.0)));
        specular += direct * fresnel * visible * alpha2 / (spread * spread);
        diffuse += direct * albedo + arriving * lights[i].cone.z * base * point.occlusion;
    }
    specular *= gloss;
#ifdef TRANSMITS
    // Glass keeps its reflections whole, and grows more opaque where they are bright.
    float body = 1.0 - clearness(base, point.finish) * (1.0 - fifth_power(1.0 - facing));
    float cover = min(body + (1.0 - body) * peak_of(specular), 1.0);
    return vec4(rolled_off(diffuse * body / cover, specular / cover), cover);
#else
    return vec4(rolled_off(diffuse, specular), 1.0);
#endif
}
