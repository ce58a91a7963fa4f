uniform sampler2D gradient;  // one row, from straight up to straight down

in vec3 direction;

out vec4 pixel;

void main() {
    float from_zenith = atan(length(direction.xz), direction.y);
    pixel = vec4(texture(gradient, vec2(from_zenith / radians(180.0), 0.5)).rgb, 1.0);
}
