"""Writes small synthetic host-side traces: .atp files, rocprofv3's CSV files, and rocpd databases."""

import csv
import sqlite3

KERNEL_COLUMNS = (
    "Kind Agent_Id Queue_Id Thread_Id Dispatch_Id Kernel_Name Correlation_Id Start_Timestamp End_Timestamp "
    "LDS_Block_Size VGPR_Count Accum_VGPR_Count SGPR_Count Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z "
    "Grid_Size_X Grid_Size_Y Grid_Size_Z"
)
OPENCL = {
    "kernel": (66, "clEnqueueNDRangeKernel", 4592),
    "write": (54, "clEnqueueWriteBuffer", 4596),
    "map": (63, "clEnqueueMapBuffer", 4603),
    "unmap": (65, "clEnqueueUnmapMemObject", 4605),
    "native": (68, "clEnqueueNativeKernel", 4594),
    "fill": (101, "clEnqueueFillBuffer", 4615),
    "svm": (115, "clEnqueueSVMMemcpy", 4618),
}


def call(key, name, start, stop):
    return f"{key:<5}{name:<45}{start:<21}{stop:<21}"


def enqueue(kind, start, stop, what="", queue=0, context=0, device="Tahiti", called=None):
    """The call is 300 ns, and the queueing 250 ns, before the start. `what` is a kernel's name or a size."""
    key, name, code = OPENCL[kind]
    called = called or start - 300
    tail = f"{'0xD0':<25}{what} {{64,32}} {{NULL}}" if kind == "kernel" else f"{what:<20}"
    return (
        f"{call(key, name, called, called + 100)}{code:<8}{'CL_COMMAND_X':<40}{called + 50:<21}{called + 200:<21}"
        f"{start:<21}{stop:<21}{queue:<10}{f'0xA{context}{queue}':<25}{context:<10}"
        f"{'0xC0' if device else 'NULL':<25}{device:<30}{tail}"
    )


def section(title, threads):
    blocks = [f"{thread}\n{len(lines)}\n" + "".join(line + "\n" for line in lines) for thread, lines in threads.items()]
    return f"====={title} Output=====\n" + "".join(blocks)


def atp(*sections, header=""):
    return f"TraceFileVersion=3.2\nProfilerVersion=5.6.1\n{header}" + "".join(sections)


def write_csv(path, columns, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows([columns.split(), *rows])
    return path


def write_kernels(path, kernels):
    """Each is (name, start, stop, agent, queue); dispatch and correlation ids count from 1."""
    rows = [
        [
            "KERNEL_DISPATCH",
            f"Agent {agent}",
            queue,
            7,
            i,
            name,
            i,
            start,
            stop,
            16384,
            96,
            32,
            48,
            256,
            1,
            1,
            4096,
            2,
            1,
        ]
        for i, (name, start, stop, agent, queue) in enumerate(kernels, 1)
    ]
    return write_csv(path, KERNEL_COLUMNS, rows)


def write_calls(path, calls):
    """Each is (function, correlation, start, stop)."""
    columns = "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp"
    return write_csv(path, columns, [["HIP_RUNTIME_API", name, 7, 7, *rest] for name, *rest in calls])


def write_copies(path, copies):
    """Each is (direction, source, destination, correlation, start, stop)."""
    columns = "Kind Direction Source_Agent_Id Destination_Agent_Id Correlation_Id Start_Timestamp End_Timestamp"
    rows = [["MEMORY_COPY", f"MEMORY_COPY_{way}", f"Agent {a}", f"Agent {b}", *rest] for way, a, b, *rest in copies]
    return write_csv(path, columns, rows)


def write_database(path, kernels, calls=(), copies=(), guid="a", pid=7, handle=41007):
    """The same rows as the CSV writers take, in tables that stand in for rocpd's views. Each copy is of 1000 bytes."""
    shared = 'guid, name, start, "end", tid, stack_id, corr_id'
    shape = "grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z, vgpr_count, accum_vgpr_count, sgpr_count"
    tables = {
        f"kernels({shared}, agent_abs_index, queue_id, dispatch_id, {shape}, lds_size, scratch_size)": [
            (guid, name, start, stop, 7, i, 0, agent, queue, i, 4096, 2, 1, 256, 1, 1, 96, 32, 48, 16384, None)
            for i, (name, start, stop, agent, queue) in enumerate(kernels, 1)
        ],
        f"regions({shared}, category)": [(guid, name, a, b, 7, i, 0, "HIP_RUNTIME_API") for name, i, a, b in calls],
        f"memory_copies({shared}, src_agent_abs_index, dst_agent_abs_index, size)": [
            (guid, f"MEMORY_COPY_{way}", start, stop, 7, i, 0, a, b, 1000) for way, a, b, i, start, stop in copies
        ],
        "rocpd_info_process(guid, pid)": [(guid, pid)],
        "rocpd_info_agent(guid, absolute_index, extdata)": [(guid, 2, f'{{"id":{{"handle":{handle}}}}}')],
    }
    database = sqlite3.connect(path)
    for table, rows in tables.items():
        database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        for row in rows:
            database.execute(f"INSERT INTO {table.split('(')[0]} VALUES ({','.join('?' * len(row))})", row)
    database.commit()
    database.close()
    return path
