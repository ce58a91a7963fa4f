uniform sampler2D label;

in vec2 place;

out vec4 pixel;

void main() {
    pixel = texture(label, place);
}
