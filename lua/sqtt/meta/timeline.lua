---@meta

---What happened on some tracks, in one time domain. Tracks belong to groups, and the ids of both come from one series.
---Columns of its events beyond those named here are details, which viewers show. `<close>` frees it early.
---@class sqtt.Timeline
---@field name string For a capture, its domain or run.
---@field unit "ns"|"cycles" Of its times and durations.
---@field clock? "realtime"|"rate"|"cycles"|"host" For a capture, where its times come from.
---@field origin integer What was subtracted from every time, if they would have been negative or beyond 2^40. For a
---run, its first time.
local Timeline = {}

---The events for `sqtt.timeline`, as lists of rows or as Tables. Every event has a `name`, and may have a `track` and a
---`group` (both names), a `category` and any details. Times are whole and not negative.
---@class sqtt.TimelineEvents
---@field name? string
---@field unit? "ns"|"cycles" Nanoseconds by default.
---@field slices? table[]|sqtt.Table Each with `start`, and `duration` or `stop`.
---@field instants? table[]|sqtt.Table Each with `time`.
---@field counters? table[]|sqtt.Table Each with `time` and `value`.
---@field flows? table[]|sqtt.Table Each with `time` and `to_time`, and perhaps `to_track` and `to_group`.

---`track name group group_name`. A capture's also have `wave`, and `kind`: "markers", "instructions", "waves" or
---"counters".
---@return sqtt.Table
function Timeline:tracks() end

---`track group name category start duration depth`. The slices of a track nest or are disjoint. A capture's categories
---are `sqtt.function`, `sqtt.user`, `sqtt.wave` and `sqtt.instruction`.
---@return sqtt.Table
function Timeline:slices() end

---`track group name category time`. A capture's are its points, with their `payload`.
---@return sqtt.Table
function Timeline:instants() end

---`track group name time value`.
---@return sqtt.Table
function Timeline:counters() end

---`track group name time to_track to_group to_time id`: arrows from the slice at one place and time to that at another.
---@return sqtt.Table
function Timeline:flows() end

---What lies between two times. Slices are cut at both; their details stay those of the whole slice.
---@param start? integer
---@param stop? integer
---@return sqtt.Timeline
function Timeline:window(start, stop) end
