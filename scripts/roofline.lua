local bounds = require "common.bounds"
local builds = require "common.builds"
local plot = require "roofline.plot"
local gpu = require "common.gpu"
local headings = require "common.headings"
local sqtt = require "sqtt"
local subjects_of = require "common.subjects"
local tables_of = require "roofline.tables"
local words = require "common.bound_words"
local write_part = require "roofline.text"

---One build and shape.
---@class roofline.Kernel
---@field subject common.Subject
---@field standing? common.Standing Missing if the domain has no dispatch.
---@field parts { name: string, standing: common.Standing }[] Its loops or scopes.

---@param subject common.Subject
---@param options table
---@param choice table
---@return roofline.Kernel
local function measure(subject, options, choice)
  local view = subject.view()
  local kernel = { subject = subject, parts = {} }
  kernel.standing = subject.dispatch and bounds.of(view, choice)[subject.dispatch]
  if options.group ~= "kernel" and kernel.standing then
    local rows = view:work { per = options.group == "loop" and "loop" or "scope" }
    for i, standing in ipairs(bounds.of_parts(kernel.standing, rows:where { dispatch = subject.dispatch })) do
      local work = assert(standing.work)
      local name = work.header and "loop@" .. work.header or work.scope
      kernel.parts[i] = { name = name or ("[no %s]"):format(options.group), standing = standing }
    end
  end
  return kernel
end

---@type sqtt.Report
return {
  summary = "How far each kernel is from the GPU's limit: its work, its rates, and what bounds it",
  description = "-o X.svg draws the roofline, with a point for each kernel or variant.",
  uses = { "table" },
  options = gpu.with_options {
    group = {
      default = "kernel",
      alias = "by",
      choices = { "kernel", "loop", "scope", "region" },
      help = "add each loop or scope, without those inside it",
    },
  },
  run = function(capture, options)
    if options.group == "region" and not capture.options.regions then
      sqtt.fail("--group region needs at least one --region", 2)
    end
    local choice, list = gpu.choice(options), builds.of(capture)
    local subjects, kernels, standings = subjects_of(capture, list), {}, {}
    for i = 1, headings.shown(subjects, options) do
      kernels[i] = measure(subjects[i], options, choice)
      standings[#standings + 1] = kernels[i].standing
    end
    local rows, tables = tables_of(kernels)
    local notes, gaps = builds.notes(list), capture:instruction_gaps()
    table.move(gaps, 1, #gaps, #notes + 1, notes)
    notes[#notes + 1] = words.assumptions(standings)
    if rows:max "demand" then
      table.insert(
        notes,
        "Demand and peak are for each cycle in which a traced CU holds a wave: cycles of its traced SIMDs for matrix \z
          and vector, and bytes for the others. Memory can pass 100%, since caches serve too."
      )
    end
    return {
      rows = rows,
      tables = tables,
      notes = notes,
      text = function(out)
        headings.write(out, subjects, function(i)
          write_part(out, kernels[i], options.top)
        end)
      end,
      plot = function()
        return plot.figure(kernels, words.assumptions(standings))
      end,
    }
  end,
}
