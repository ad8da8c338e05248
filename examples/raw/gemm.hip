// The kernel of the raw example: a toy matrix multiply with markers. It is only traced, and its result means nothing.
// The markers are written by hand, as AMD's instrumentation pass would write them, so that it builds with no ROCm.

#define DEVICE __attribute__((device, always_inline)) static inline

typedef _Float16 Halves __attribute__((ext_vector_type(4)));
typedef float Sums __attribute__((ext_vector_type(16)));

enum Marker { SETUP = 1, MAIN_LOOP, LOAD, FETCH, STAGE, MULTIPLY, STORE, BARRIER };

DEVICE void mark(unsigned word) {
    __builtin_amdgcn_sched_barrier(0);
    __builtin_amdgcn_s_ttracedata(word);
    __builtin_amdgcn_sched_barrier(0);
}

#define ENTER(marker) mark((marker) << 2 | 2)
#define MOVE_ON_TO(marker) mark((marker) << 2 | 3)
#define LEAVE() mark(1)

DEVICE void meet() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    mark(BARRIER << 2);
}

DEVICE void load_tile(Halves *tile, const Halves *a, const Halves *b, unsigned lane) {
    ENTER(LOAD);
    ENTER(FETCH);
    Halves left = a[lane], right = b[lane];
    asm volatile("" : "+v"(left), "+v"(right));
    MOVE_ON_TO(STAGE);
    tile[lane] = left;
    tile[lane + 256] = right;
    LEAVE();
    LEAVE();
}

DEVICE Sums multiply(const Halves *tile, Sums sums, unsigned lane) {
    ENTER(MULTIPLY);
    sums = __builtin_amdgcn_mfma_f32_32x32x8f16(tile[lane ^ 64], tile[lane ^ 320], sums, 0, 0, 0);
    sums = __builtin_amdgcn_mfma_f32_32x32x8f16(tile[lane ^ 128], tile[lane ^ 384], sums, 0, 0, 0);
    asm volatile("" : "+v"(sums));
    LEAVE();
    return sums;
}

__attribute__((global)) void tiled_gemm(const _Float16 *a, const _Float16 *b, float *c, int tiles) {
    asm volatile(".pushsection .sqtt_funcmap\n.ascii \""
                 "K:_Z10tiled_gemmPKDF16_S0_Pfi\\nU:1:setup\\nU:2:main loop\\nF:3:_Z9load_tilePKDF16_i\\n"
                 "F:4:_Z5fetchPKDF16_\\nF:5:_Z12stage_in_ldsv\\nF:6:_Z8multiplyPf\\nF:7:_Z12store_resultPf\\n"
                 "P:8:barrier\\nW:64\\n\"\n.popsection");
    __attribute__((shared)) Halves tile[512];
    ENTER(SETUP);
    unsigned lane = __builtin_amdgcn_workitem_id_x();
    Sums sums = {};
    int done = 0;
    MOVE_ON_TO(MAIN_LOOP);
#pragma nounroll
    do {
        load_tile(tile, (const Halves *)a + 256 * done, (const Halves *)b + 256 * done, lane);
        meet();
        sums = multiply(tile, sums, lane);
        meet();
    } while (++done < tiles);
    MOVE_ON_TO(STORE);
    c[lane] = sums[0];
    LEAVE();
}
