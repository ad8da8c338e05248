"""Prints occupancy.csv: the waves for each SIMD that LLVM allows a kernel. usage: make_occupancy.py LLC"""

import itertools
import re
import subprocess
import sys

KERNEL = """
@lds = internal addrspace(3) global [{lds} x i8] undef
define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="256,256" "amdgpu-agpr-alloc"="0" {{
  call void asm sideeffect "", "~{{v{last}}}"()
  call void asm sideeffect "; $0", "s"(ptr addrspace(3) @lds)
  ret void
}}
"""
TARGETS = [("gfx90a", 64), ("gfx942", 64), ("gfx950", 64), ("gfx1250", 32)]
TARGETS += itertools.product(
    ["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201"], [32, 64]
)
NEEDS = [(vgprs, 512) for vgprs in (49, 65, 97, 129, 169, 256)] + [(8, 20480), (8, 49152)]

print("target,wave_size,vgprs,lds_bytes,waves")
for (target, wave_size), (vgprs, lds) in itertools.product(TARGETS, NEEDS):
    command = [sys.argv[1], "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-mattr=+wavefrontsize{wave_size}"]
    source = KERNEL.format(lds=lds, last=vgprs - 1)
    listing = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    print(target, wave_size, vgprs, lds, *re.findall(r"; Occupancy: (\d+)", listing), sep=",")
