// The kernel language in OpenCL C 1.2. docs/architecture.md lists what it offers.
typedef uchar u8;
typedef ushort u16;
typedef short i16;
typedef int i32;
typedef float f32;

#define FUNCTION static inline
#define CONSTANT __constant
#define RECORD(name) typedef struct name name; struct name
#define BUFFER_OF(type)
#define BEGIN_SHARED
#define END_SHARED
#define UNROLL _Pragma("unroll")

#define IN(type) __global const type* restrict
#define OUT(type) __global type* restrict
#define AT(buffer, index) (buffer)[index]
#define STORE4(buffer, index, value) (*(__global float4*)((buffer) + (index)) = (value))
#define SHARED_LOAD4(array, index) (*(__local const float4*)((array) + (index)))
#define ATOMIC_ADD(place, value) atomic_add(&(place), value)
#define ATOMIC_MAX(place, value) atomic_max(&(place), value)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define LOCAL_X ((int)get_local_id(0))
#define LOCAL_Y ((int)get_local_id(1))
#define PIECE_GROUP_X ((int)get_group_id(0))
#define PIECE_GROUP_Y ((int)get_group_id(1))
#define PIECE_GROUP_Z ((int)get_group_id(2))

#ifdef __IMAGE_SUPPORT__
__constant sampler_t linear_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
#define SAMPLE_2D(image, x, y) read_imagef(image, linear_sampler, (float2)(x, y) + 0.5f)
#define SAMPLE_3D(image, x, y, z) read_imagef(image, linear_sampler, (float4)(x, y, z, 0.0f) + 0.5f)
#endif

FUNCTION int float_bits(float value) { return as_int(value); }
FUNCTION float float_from_bits(int bits) { return as_float(bits); }
FUNCTION uint count_bits(uint value) { return popcount(value); }
FUNCTION float fast_exp(float value) { return native_exp(value); }
FUNCTION float fast_divide(float a, float b) { return native_divide(a, b); }
FUNCTION float fast_sqrt(float value) { return native_sqrt(value); }
FUNCTION float from_half(uint bits) {
  const ushort narrow = bits;
  return vload_half(0, (const __private half*)&narrow);
}
FUNCTION uint to_half(float value) {
  ushort bits;
  vstore_half_rte(value, 0, (__private half*)&bits);
  return bits;
}
#if PIXMOOR_NVIDIA_MAJOR >= 9
#define ON_HALVES(operation) __asm__(#operation ".u16x2 %0, %0, %1;" : "+r"(a) : "r"(b))
#else
#define ON_HALVES(operation) a = as_uint(operation(as_ushort2(a), as_ushort2(b)))
#endif
FUNCTION uint min_halves(uint a, uint b) {
  ON_HALVES(min);
  return a;
}
FUNCTION uint max_halves(uint a, uint b) {
  ON_HALVES(max);
  return a;
}
FUNCTION uint add_dot_bytes(uint sum, uint a, uint b) {
#if PIXMOOR_NVIDIA_MAJOR >= 7
  __asm__("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#else
  const uint4 products = convert_uint4(as_uchar4(a)) * convert_uint4(as_uchar4(b));
  return sum + products.x + products.y + products.z + products.w;
#endif
}

// Function-style casts, as C++ and GLSL write them. These macros expand only before a parenthesis.
#define float(value) ((float)(value))
#define int(value) ((int)(value))
#define uint(value) ((uint)(value))
#define u8(value) ((u8)(value))
#define u16(value) ((u16)(value))
#define i16(value) ((i16)(value))
#define i32(value) ((i32)(value))
#define f32(value) ((f32)(value))
#define float4(x, y, z, w) ((float4)(x, y, z, w))
#define uint4(x, y, z, w) ((uint4)(x, y, z, w))
