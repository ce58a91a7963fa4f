// Lambert diffuse and GGX specular, both times pi so that intensity 1 shows a surface's own colour.

float fifth_power(float x) { return (x * x) * (x * x) * x; }

vec3 shaded(vec3 position, vec3 normal, vec3 base, vec2 finish, vec3 unused) {
    if (unlit) return base;
    float roughness = clamp(finish.x, 0.06, 1.0), metallic = clamp(finish.y, 0.0, 1.0);
    float alpha = roughness * roughness, alpha2 = alpha * alpha;
    vec3 eye = towards_eye(position);
    float facing = clamp(dot(normal, eye), 1e-3, 1.0);
    // Under GGX alone a rough metal is dark and flat, so as it roughens it turns nearly matte.
    float scattered = alpha * roughness;
    vec3 diffuse = base * mix(1.0, 0.65 * scattered, metallic);
    // A fully rough non-metal is matte: it has no highlight at all.
    float gloss = mix(1.0 - alpha, 1.0 - 0.8 * scattered, metallic);
    vec3 head_on = mix(vec3(0.04), base, metallic);

    // Ambient light is reflected as a sky over a darker ground, or metals would look flat.
    float upward = dot(reflect(-eye, normal), view_rotation[1].xyz);
    float blur = 0.15 + roughness;
    float sky = 1.0 + (1.0 - alpha) * (1.5 * smoothstep(-blur, blur, upward) - 0.5);
    // A metal shows little but its surroundings, which the lights would brighten too.
    sky *= 1.0 + 0.6 * metallic * (1.0 - alpha);
    vec3 rim = mix(head_on, vec3(1.0), (1.0 - roughness) * fifth_power(1.0 - facing));
    vec3 total = ambient.rgb * (diffuse + gloss * sky * rim);

    for (int i = 0; i < int(light_count); i++) {
        vec3 light;
        float strength = reaching(i, position, light);
#ifdef LOCAL_LIGHTS
        strength *= smoothstep(lights[i].cone.x, lights[i].cone.y, dot(-light, lights[i].axis.xyz));
#endif
        float lit = max(dot(normal, light), 0.0);

        vec3 halfway = (light + eye) / max(length(light + eye), 1e-6);
        float aligned = clamp(dot(normal, halfway), 0.0, 1.0);
        float spread = aligned * aligned * (alpha2 - 1.0) + 1.0;
        float visible = 0.5 / mix(2.0 * lit * facing, lit + facing, alpha);
        vec3 fresnel = mix(head_on, vec3(1.0), fifth_power(clamp(1.0 - dot(eye, halfway), 0.0, 1.0)));
        vec3 specular = gloss * fresnel * visible * alpha2 / (spread * spread);
        vec3 reflected = lights[i].axis.w * lit * (diffuse + specular) + lights[i].cone.z * base;
        total += lights[i].color.rgb * strength * reflected;
    }
    return total;
}
