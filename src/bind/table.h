/* The Table object, shared by the files that give it methods. */
#pragma once

#include "bind/bind.h"
#include "model/transform.h"

Table *check_table(lua_State *L, int index);
/* Pushes a Table object and gives the place for its table. */
Table **push_table(lua_State *L);
/* Ends a function that filled that place: raises `err` if the table is NULL. */
int return_table(lua_State *L, const Table *table, const sqtt_error *err);

/* The column that the value at `index` names; an unknown one raises an error that lists the right ones. */
int check_column(lua_State *L, const Table *table, int index);
/* Reads a name or a list of names, and gives their number. Words cannot be compared, so they are refused. */
int check_key_columns(lua_State *L, const Table *table, int index, int *columns);
/* Pushes a scratch box with a scan. */
Scan *push_scan(lua_State *L, Table *table, ColumnSet wanted);
/* False at the end. */
bool advance_scan(lua_State *L, Scan *scan);

/* rows.c */
bool push_row_at(lua_State *L);
int table_each(lua_State *L);
int table_map_rows(lua_State *L);
int table_rows(lua_State *L);
int table_where_function(lua_State *L);

typedef struct {
    Table *table;
    Scan *cursor; /* for t[i] on a lazy table */
    /* The keys of a sort that is still to be done. A large table is sorted only when its rows are needed, since `head`
     * needs few of them. */
    SortKey order[MAX_COLUMNS];
    int order_count;
} TableObject;

/* conditions.c: adds what the table at `index` asks of the columns of `model`. */
void read_conditions(lua_State *L, int index, const Table *model, Conditions *conditions);
/* Adds a condition from the value at `index`. */
void read_condition(lua_State *L, int index, const Table *model, int column, Conditions *conditions);
/* Pushes an empty list in a scratch box. */
Conditions *push_conditions(lua_State *L);

/* grouping.c */
int table_group_method(lua_State *L);
/* writing.c */
int table_write(lua_State *L);
int profile_write_folded(lua_State *L);
Profile *check_profile(lua_State *L, int index);
/* building.c */
int table_from_rows(lua_State *L);
