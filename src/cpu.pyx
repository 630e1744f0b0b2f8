"""What was built, and which of it this processor can run."""

cdef extern from *:
    """
    #ifdef __x86_64__
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma") && HAS("bmi"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq"))
    """
    const bint HAS_AVX2, HAS_AVX512
    const char* BUILT_ISAS
    const char* BUILT_KERNELS


def instruction_sets():
    """The instruction sets that are both built and supported, slowest first."""
    supported = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512}
    return [isa for isa in BUILT_ISAS.decode().split() if supported[isa]]


def kernel_modules():
    """The names of the kernel modules, each built once for every instruction set."""
    return BUILT_KERNELS.decode().split()
