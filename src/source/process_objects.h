/* Code object ids belong to a process, and one folder can hold the files of several. */
#pragma once

#include "source/discovery.h"

typedef VEC(size_t) ObjectNumbers; /* positions in Discovery.objects */

/* Once all objects are found. False if memory ran out. */
bool sort_objects_by_process(Discovery *found);
/* Appends the objects of a domain's group, without those that its raw files show to be another process's. Those beside
 * the raw files come first. False if memory ran out. */
bool list_process_objects(const Discovery *found, const FoundFolder *folder, ObjectNumbers *numbers);

/* One whose name has no id is number 1, if it is the only one. */
static inline int64_t object_id_among(const FoundObject *object, const ObjectNumbers *numbers) {
    return object->id == MISSING && numbers->count == 1 ? 1 : object->id;
}
