// The kernel language in GLSL. docs/architecture.md lists what it offers.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require

#define FUNCTION
#define CONSTANT const
#define RECORD(name) struct name
#define BEGIN_SHARED
#define END_SHARED
#define UNROLL [[unroll]]

#define DECLARE_BUFFERS(name, type, alignment) \
  layout(buffer_reference, std430, buffer_reference_align = alignment) restrict readonly buffer In_##name { type at[]; }; \
  layout(buffer_reference, std430, buffer_reference_align = alignment) buffer Out_##name { type at[]; };
#define BUFFER_OF(type) DECLARE_BUFFERS(type, type, 4)
DECLARE_BUFFERS(u8, uint8_t, 1)
DECLARE_BUFFERS(u16, uint16_t, 2)
DECLARE_BUFFERS(i16, int16_t, 2)
DECLARE_BUFFERS(i32, int, 4)
DECLARE_BUFFERS(f32, float, 4)
DECLARE_BUFFERS(float4, vec4, 16)
DECLARE_BUFFERS(uint4, uvec4, 16)
BUFFER_OF(float)
BUFFER_OF(int)
BUFFER_OF(uint)

#define u8 uint8_t
#define u16 uint16_t
#define i16 int16_t
#define i32 int
#define f32 float
#define float4 vec4
#define uint4 uvec4

// vulkan_pipelines.cpp sets these for the device, and the driver folds them away. 0 and 1 are the workgroup's size.
layout(constant_id = 2) const bool has_dot_product = true;
layout(constant_id = 3) const uint divergence_mask = 0u;

// Always 0, but with a mask the compiler takes it to differ between invocations.
int divergent_zero() { return int(gl_LocalInvocationID.x & divergence_mask); }

#define IN(type) In_##type
#define OUT(type) Out_##type
#define AT(buffer, index) buffer.at[(index) + divergent_zero()]
#define STORE4(buffer, index, value) Out_float4(buffer).at[(index) >> 2] = (value)
#define SHARED_LOAD4(array, index) vec4(array[index], array[(index) + 1], array[(index) + 2], array[(index) + 3])
#define ATOMIC_ADD(place, value) atomicAdd(place, value)
#define ATOMIC_MAX(place, value) atomicMax(place, value)
#define BARRIER() barrier()

#define LOCAL_X int(gl_LocalInvocationID.x)
#define LOCAL_Y int(gl_LocalInvocationID.y)
#define PIECE_GROUP_X int(gl_WorkGroupID.x)
#define PIECE_GROUP_Y int(gl_WorkGroupID.y)
#define PIECE_GROUP_Z int(gl_WorkGroupID.z)

#define SAMPLE_2D(image, x, y) textureLod(image, (vec2(x, y) + 0.5) * image##_texel, 0.0)
#define SAMPLE_3D(image, x, y, z) textureLod(image, (vec3(x, y, z) + 0.5) * image##_texel, 0.0)

#define fabs abs
#define rint roundEven
#define float_bits floatBitsToInt
#define float_from_bits intBitsToFloat
#define count_bits(value) uint(bitCount(value))
#define atan2 atan
#define fast_exp exp
#define fast_sqrt sqrt
float fast_divide(float a, float b) { return a / b; }
float from_half(uint bits) { return unpackHalf2x16(bits).x; }
// Rounds to nearest even. packHalf2x16 may round in any way, and RADV's truncates.
uint to_half(float value) {
  const uint bits = floatBitsToUint(value);
  const uint size = bits & 0x7FFFFFFFu;
  const uint normal = min((size - 0x38000000u + 0xFFFu + ((size >> 13) & 1u)) >> 13, 0x7C00u);
  const uint subnormal = uint(roundEven(min(abs(value), 1.0) * 16777216.0));
  return ((bits >> 16) & 0x8000u) | (size > 0x7F800000u ? 0x7E00u : size < 0x38800000u ? subnormal : normal);
}
uint min_halves(uint a, uint b) { return packUint2x16(min(unpackUint2x16(a), unpackUint2x16(b))); }
uint max_halves(uint a, uint b) { return packUint2x16(max(unpackUint2x16(a), unpackUint2x16(b))); }

// OpUDot on packed bytes (format 0), with the capabilities DotProduct and DotProductInput4x8BitPacked.
// For a device without them, spirv_edits.cpp removes all three.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], id = 4451)
uint packed_dot(uint a, uint b, spirv_literal int format);
uint add_dot_bytes(uint sum, uint a, uint b) {
  if (has_dot_product) return sum + packed_dot(a, b, 0);
  const uvec4 shifts = uvec4(0u, 8u, 16u, 24u);
  const uvec4 products = ((uvec4(a) >> shifts) & 0xFFu) * ((uvec4(b) >> shifts) & 0xFFu);
  return sum + products.x + products.y + products.z + products.w;
}
