/* occupancy.json: when each wave started and ended, and the names of the kernels. */
#pragma once

#include "base/reading.h"
#include "trace/resources.h"

typedef struct {
    int64_t time;
    Place place;
    uint32_t kernel_id;
    uint16_t se;
    bool is_start;
} OccupancyRow;

typedef struct {
    uint32_t id;
    const Text *symbol;        /* NULL if only an address is known, or nothing */
    const Text *address_label; /* the spelling of a known address, such as "5 / 0x2100" */
    int64_t code_object, address;
} KernelEntry;

/* From layout 3.1's events. */
typedef struct {
    int64_t kernel_id;
    Resources resources;
} DispatchEvent;

typedef struct {
    VEC(OccupancyRow) rows; /* in file order */
    VEC(KernelEntry) kernels;
    VEC(DispatchEvent) dispatches;
    bool present;
    bool is_packed; /* then times are rounded down to a multiple of 8 */
} Occupancy;

bool occupancy_read(Occupancy *occupancy, const char *path, const Reading *reading);
void occupancy_clear(Occupancy *occupancy);
