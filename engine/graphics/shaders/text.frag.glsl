// Finds the area of a glyph within a pixel's footprint from its outline, by Green's theorem:
// each curve adds the signed area that lies between it and the footprint's left side.

uniform samplerBuffer outlines;  // Filled by outlines.py.
uniform float halo_width;
uniform vec3 halo_color;

in vec2 place;
flat in vec4 ink;
flat in vec2 height_range;
flat in int outline;

out vec4 pixel;  // Premultiplied.

const int BANDS = 8;
// A halo is solid where the glyph covers this much of its wider footprint.
const float HALO_COVERAGE = 0.15;

// Where a quadratic from a over b to c, which never turns back, comes nearest to two levels.
vec2 crossings(float a, float b, float c, vec2 levels) {
    float way = c < a ? -1.0 : 1.0;
    float slope = way * (b - a), bend = way * (a - 2.0 * b + c);
    vec2 rise = clamp(way * (levels - a), 0.0, abs(c - a));
    vec2 t = rise / max(slope + sqrt(max(slope * slope + bend * rise, 0.0)), 1e-20);
    return min(vec2(min(t.x, t.y), max(t.x, t.y)), 1.0);
}

// The integral of clamp(x, 0, 1) dy along the part of a curve that lies between two heights.
float area_beside(vec2 a, vec2 b, vec2 c, vec2 heights) {
    vec2 slope = b - a, bend = a - 2.0 * b + c;
    vec2 span = crossings(a.y, b.y, c.y, heights);
    vec2 t = clamp(crossings(a.x, b.x, c.x, vec2(0.0, 1.0)), span.x, span.y);
    vec2 enters = a + t.x * (2.0 * slope + t.x * bend);
    vec2 leaves = a + t.y * (2.0 * slope + t.y * bend);
    vec2 ends = clamp(vec2(a.y, c.y), heights.x, heights.y);
    vec2 x = clamp(vec2(enters.x, leaves.x), 0.0, 1.0);
    vec2 y = clamp(vec2(enters.y, leaves.y), heights.x, heights.y);
    float outside = x.x * (y.x - ends.x) + x.y * (ends.y - y.y);
    // A trapezium, and the sliver between the chord and the parabola.
    float duration = t.y - t.x;
    float sliver = duration * duration * duration * (slope.x * bend.y - slope.y * bend.x) / 3.0;
    return outside + 0.5 * (x.x + x.y) * (y.y - y.x) + sliver;
}

void main() {
    vec2 along_x = dFdx(place), along_y = dFdy(place);
    vec2 footprint = max(sqrt(along_x * along_x + along_y * along_y), 1e-7) + 2.0 * halo_width;
    vec2 corner = place - 0.5 * footprint, per_em = 1.0 / footprint;

    vec2 reach = corner.y + vec2(0.0, footprint.y) - height_range.x;
    reach /= height_range.y - height_range.x;
    ivec2 bands = ivec2(clamp(reach * float(BANDS), 0.0, float(BANDS) - 0.5));
    float area = 0.0;
    for (int number = bands.x; number <= bands.y; number++) {
        vec4 band = texelFetch(outlines, outline + number);
        vec2 heights = clamp((band.zw - corner.y) * per_em.y, 0.0, 1.0);
        int first = outline + int(band.x), last = first + 2 * int(band.y);
        for (int texel = first; texel < last; texel += 2) {
            vec4 head = (texelFetch(outlines, texel) - corner.xyxy) * per_em.xyxy;
            vec2 end = (texelFetch(outlines, texel + 1).xy - corner) * per_em;
            area += area_beside(head.xy, head.zw, end, heights);
        }
    }
    if (halo_width > 0.0) {
        float solid = min(abs(area) / HALO_COVERAGE, 1.0);
        pixel = vec4(halo_color, 1.0) * (ink.a * ink.a * solid);
    } else {
        pixel = vec4(ink.rgb, 1.0) * (ink.a * min(abs(area), 1.0));
    }
}
