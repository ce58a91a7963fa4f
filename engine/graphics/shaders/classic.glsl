// The lighting equation of VRML97 (ISO/IEC 14772-1, 4.14.4), less emission and fog.

// A spot light's edge is linear in the angle.
float within_cone(vec2 cone, float cosine) {
    if (cosine >= cone.y) return 1.0;
    if (cosine <= cone.x) return 0.0;
    vec3 angles = acos(clamp(vec3(cone, cosine), -1.0, 1.0));
    return (angles.x - angles.z) / max(angles.x - angles.y, 1e-6);
}

vec4 shaded(Point point) {
    vec3 position = point.position, normal = point.normal, base = point.base;
    vec2 finish = point.finish;
    vec3 eye = towards_eye(position);
    vec3 total = ambient.rgb * base;
    for (int i = 0; i < int(light_count); i++) {
        vec3 light;
        float strength = reaching(i, position, light);
#ifdef LOCAL_LIGHTS
        strength *= within_cone(lights[i].cone.xy, dot(-light, lights[i].axis.xyz));
#endif
        vec3 halfway = (light + eye) / max(length(light + eye), 1e-6);
        float highlight = pow(clamp(dot(normal, halfway), 1e-30, 1.0), 128.0 * max(finish.x, 0.0));
        vec3 direct = base * max(dot(normal, light), 0.0) + point.specular * highlight;
        vec3 reflected = lights[i].axis.w * direct + lights[i].cone.z * finish.y * base;
        total += lights[i].color.rgb * strength * reflected;
    }
    return vec4(total, 1.0);
}
