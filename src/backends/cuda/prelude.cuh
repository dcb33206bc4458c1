// The kernel language in CUDA C++. docs/architecture.md lists what it offers.
typedef unsigned char u8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned int uint;
typedef int i32;
typedef float f32;

#define FUNCTION static __device__ __forceinline__
#define CONSTANT [[maybe_unused]] constexpr
#define RECORD(name) struct name
#define BUFFER_OF(type)
#define BEGIN_SHARED
#define END_SHARED
#define UNROLL _Pragma("unroll")

#define IN(type) const type* __restrict__
#define OUT(type) type* __restrict__
#define AT(buffer, index) (buffer)[index]
#define STORE4(buffer, index, value) (*reinterpret_cast<float4*>((buffer) + (index)) = (value))
#define SHARED_LOAD4(array, index) (*reinterpret_cast<const float4*>((array) + (index)))
#define ATOMIC_ADD(place, value) atomicAdd(&(place), value)
#define ATOMIC_MAX(place, value) atomicMax(&(place), value)
#define BARRIER() __syncthreads()

// Every kernel begins with this, since cuda_queue.cpp lets a grid of up to 8,192 workgroups start before the
// kernel in front has ended. In a file that defines BRIEF_KERNELS, the next kernel may take its places at once;
// beside long kernels those are spread unevenly. The compiler may move a load from a read-only buffer above the
// wait, but not above a return. No piece has that origin.
#if __CUDA_ARCH__ >= 900
#define AWAIT_EARLIER_KERNEL(is_brief)                               \
  if (gridDim.x * gridDim.y * gridDim.z <= 8192) {                   \
    asm volatile("griddepcontrol.wait;" ::: "memory");               \
    if (is_brief) asm volatile("griddepcontrol.launch_dependents;"); \
  }                                                                  \
  if (piece_xy == 0xFFFFFFFFu) return
#else
#define AWAIT_EARLIER_KERNEL(is_brief)
#endif

#define LOCAL_X int(threadIdx.x)
#define LOCAL_Y int(threadIdx.y)
#define PIECE_GROUP_X int(blockIdx.x)
#define PIECE_GROUP_Y int(blockIdx.y)
#define PIECE_GROUP_Z int(blockIdx.z)

#define SAMPLE_2D(image, x, y) tex2D<float4>(image, (x) + 0.5f, (y) + 0.5f)
#define SAMPLE_3D(image, x, y, z) tex3D<float4>(image, (x) + 0.5f, (y) + 0.5f, (z) + 0.5f)

#define float4(x, y, z, w) make_float4(x, y, z, w)
#define uint4(x, y, z, w) make_uint4(x, y, z, w)
FUNCTION float4 operator+(float4 a, float4 b) { return float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }
FUNCTION float4 operator-(float4 a, float4 b) { return float4(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w); }
FUNCTION float4 operator*(float4 a, float4 b) { return float4(a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w); }
FUNCTION float4 operator*(float4 a, float b) { return float4(a.x * b, a.y * b, a.z * b, a.w * b); }

FUNCTION int clamp(int value, int low, int high) { return min(max(value, low), high); }
FUNCTION float clamp(float value, float low, float high) { return min(max(value, low), high); }
FUNCTION int float_bits(float value) { return __float_as_int(value); }
FUNCTION float float_from_bits(int bits) { return __int_as_float(bits); }
FUNCTION uint count_bits(uint value) { return __popc(value); }
// __expf and __fdividef take several more instructions, for subnormal numbers.
FUNCTION float fast_exp(float value) {
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(value * 1.44269504f));
  return value;
}
FUNCTION float fast_divide(float a, float b) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(b));
  return a * b;
}
FUNCTION float fast_sqrt(float value) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
FUNCTION float from_half(uint bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(u16(bits)));
  return value;
}
FUNCTION uint to_half(float value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#if __CUDA_ARCH__ >= 900
#define min_halves __vminu2
#define max_halves __vmaxu2
#else
// Across a sequence of these calls, the compiler keeps the two halves unpacked.
FUNCTION uint min_halves(uint a, uint b) { return min(a >> 16, b >> 16) << 16 | min(a & 65535, b & 65535); }
FUNCTION uint max_halves(uint a, uint b) { return max(a >> 16, b >> 16) << 16 | max(a & 65535, b & 65535); }
#endif
FUNCTION uint add_dot_bytes(uint sum, uint a, uint b) { return __dp4a(a, b, sum); }
