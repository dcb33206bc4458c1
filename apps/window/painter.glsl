#version 460
// Draws Dear ImGui's triangles. Vertices and pictures are read where they lie, by their addresses.
#extension GL_EXT_buffer_reference : require

// With vectors as members, std430 would pad it.
struct Vertex {
  float x, y;
  float u, v;
  uint colour;
};
layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer Vertices { Vertex at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer Pixels { uint at[]; };
layout(push_constant, std430) uniform Arguments {
  Vertices vertices;
  Pixels pixels;
  ivec2 size;
  vec2 screen;
  int pitch;
};

#ifdef STAGE_vert
layout(location = 0) out vec4 tint;
layout(location = 1) out vec2 place;

void main() {
  const Vertex vertex = vertices.at[gl_VertexIndex];
  gl_Position = vec4(2.0 * vec2(vertex.x, vertex.y) / screen - 1.0, 0.0, 1.0);
  tint = unpackUnorm4x8(vertex.colour);
  place = vec2(vertex.u, vertex.v) * vec2(size) - 0.5;
}
#else
layout(location = 0) in vec4 tint;
layout(location = 1) in vec2 place;
layout(location = 0) out vec4 colour;

vec4 pixel(ivec2 at) {
  const ivec2 inside = clamp(at, ivec2(0), size - 1);
  return unpackUnorm4x8(pixels.at[inside.y * pitch + inside.x]);
}

void main() {
  // The position is rounded to 1/32 of a texel, so that a picture shown at its own size keeps its exact
  // levels.
  const vec2 snapped = round(place * 32.0) / 32.0;
  const ivec2 first = ivec2(floor(snapped));
  const vec2 share = snapped - vec2(first);
  vec4 texel = pixel(first);
  if (share != vec2(0.0)) {
    texel = mix(mix(texel, pixel(first + ivec2(1, 0)), share.x),
                mix(pixel(first + ivec2(0, 1)), pixel(first + 1), share.x), share.y);
  }
  colour = tint * texel;
}
#endif
