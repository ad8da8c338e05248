"""Synthetic text inputs of any length, for the benchmark."""

import random
from collections.abc import Iterator

KERNELS = [f"void solver::step_{n}<float, 256>(float const*, float*, int)" for n in range(40)]
CSV_HEADER = (
    "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id Start_Timestamp "
    "End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count Workgroup_Size_X "
    "Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z"
)


def intervals(count: int) -> Iterator[tuple[int, int, int]]:
    """A kind, a start and a stop; some start before the one before them."""
    chance, time = random.Random(1), 1_248_665_784_854_171
    for _ in range(count):
        time += chance.randrange(500, 9000)
        start = time + chance.randrange(3000)
        yield chance.randrange(len(KERNELS)), start, start + chance.randrange(100, 5000)


def atp(count: int) -> Iterator[str]:
    yield f"TraceFileVersion=3.2\nProfilerVersion=5.6.1\n=====ocl Timestamp Output=====\n100\n{count}\n"
    for kind, start, stop in intervals(count):
        is_copy = kind < 10
        key, call, code, command = (
            (54, "clEnqueueWriteBuffer", 4596, "WRITE_BUFFER")
            if is_copy
            else (66, "clEnqueueNDRangeKernel", 4592, "NDRANGE_KERNEL")
        )
        tail = f"{4096 << kind:<20}" if is_copy else f"{'0xD0':<25}step_{kind} {{4096,64}} {{16,16}}"
        yield (
            f"{key:<5}{call:<45}{start - 300:<21}{start - 200:<21}{code:<8}{'CL_COMMAND_' + command:<40}"
            f"{start - 250:<21}{start - 100:<21}{start:<21}{stop:<21}{kind % 2:<10}{f'0xA{kind % 2}':<25}"
            f"{0:<10}{'0xC0':<25}{'gfx900':<30}{tail}\n"
        )


def kernel_trace(count: int) -> Iterator[str]:
    yield ",".join(f'"{name}"' for name in CSV_HEADER.split()) + "\n"
    for number, (kind, start, stop) in enumerate(intervals(count), 1):
        yield (
            f'"KERNEL_DISPATCH","Agent 2",{kind % 2},0,3785403,{number},{kind},"{KERNELS[kind]}",{number},'
            f"{start},{stop},{512 * kind},0,{8 + 4 * kind},0,48,256,1,1,59392,1,1\n"
        )


def stacks(count: int, distinct: int) -> Iterator[str]:
    chance = random.Random(1)
    for _ in range(count):
        number = chance.randrange(distinct)
        frames = [f"layer{depth}_function_{number // 4**depth % 4}" for depth in range(9, -1, -1)]
        yield f"app;{';'.join(frames)} {chance.randrange(1, 5000)}\n"


def repeated_stacks(count: int) -> Iterator[str]:
    return stacks(count, 10_000)


def distinct_stacks(count: int) -> Iterator[str]:
    return stacks(count, 4**10)
