/* The compiler's vector types at the build's native width. vector.pxd shows them to Cython. */
#include <stdint.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define lane_bits(mask) _mm512_movepi32_mask((__m512i)(mask))
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define lane_bits(mask) _mm256_movemask_ps((__m256)(mask))
#elif defined(__SSE2__)
#define VECTOR_BYTES 16
#define lane_bits(mask) _mm_movemask_ps((__m128)(mask))
#else
#define VECTOR_BYTES 16
#define lane_bits(mask) (((mask)[0] & 1) | ((mask)[1] & 2) | ((mask)[2] & 4) | ((mask)[3] & 8))
#endif
#define LANES (VECTOR_BYTES / 4)

/* Loose alignment lets any pointer to scalars be read as a vector. */
#define VECTOR(bytes) __attribute__((vector_size(bytes), aligned(4), may_alias))
typedef float vec VECTOR(VECTOR_BYTES);
typedef double dvec VECTOR(VECTOR_BYTES);
typedef int32_t ivec VECTOR(VECTOR_BYTES);
typedef int64_t lvec VECTOR(VECTOR_BYTES);
typedef float quad VECTOR(16);

#define splat(x) ((float)(x) - (vec){0})
#define dsplat(x) ((double)(x) - (dvec){0})
#define isplat(x) ((int32_t)(x) - (ivec){0})
#define qsplat(x) ((float)(x) - (quad){0})
#define as_ints(v) ((ivec)(v))
#define as_floats(v) ((vec)(v))
#define less(a, b) ((a) < (b))
#define dkeep_above(v, x, floor) ((dvec)((lvec)(v) & ((x) > (floor))))
#define dshift_left(v, bits) ((dvec)((lvec)(v) << (bits)))

static inline vec pick(ivec mask, vec a, vec b) { return (vec)((mask & (ivec)a) | (~mask & (ivec)b)); }
