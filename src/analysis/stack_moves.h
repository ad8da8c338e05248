/* What a marker does to its wave's stack of scopes. Everything that follows a stack goes by this. */
#pragma once

#include "analysis/markers.h"

typedef struct {
    int64_t time;
    bool leaves_all, leaves_one;
    const FuncmapEntry *enters; /* after leaving; or NULL */
} StackMove;

/* `last_time` is that of the wave's last move. A scope that is never left ends there, or with `whole_wave` at the
 * wave's retire; but where data was lost, or a region's last instruction ends, the marker has the time. */
static inline StackMove stack_move_of(const Marker *marker, int64_t last_time, bool whole_wave) {
    if (LIKELY(marker->action != ACTION_WAVE_END))
        return (StackMove){marker->time, false, marker->action & ACTION_EXIT,
                           marker->action & ACTION_ENTER ? marker->entry : NULL};
    if (marker->is_cut)
        return (StackMove){marker->time, .leaves_all = true};
    return (StackMove){whole_wave ? max_i64(last_time, marker->wave->stop) : last_time, .leaves_all = true};
}
