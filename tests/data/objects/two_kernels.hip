// Two kernels that share a funcmap, for naming a kernel by its address. Built, with no ROCm, by:
//   clang-22 -x hip --offload-device-only --no-gpu-bundle-output --offload-arch=gfx950 -nogpulib -nogpuinc \
//       -fuse-cuid=none -O2 two_kernels.hip -o two_kernels.elf

__attribute__((global)) void fill(float *out) {
    asm volatile(".pushsection .sqtt_funcmap\n.ascii \"K:_Z4fillPf\\nK:_Z5scalePfi\\nU:1:body\\n\"\n.popsection");
    __builtin_amdgcn_s_ttracedata(1 << 2 | 2);
    *out = 1;
    __builtin_amdgcn_s_ttracedata(1);
}

__attribute__((global)) void scale(float *out, int factor) {
    __builtin_amdgcn_s_ttracedata(1 << 2 | 2);
    *out *= factor;
    __builtin_amdgcn_s_ttracedata(1);
}
