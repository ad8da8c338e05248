-- Ejected copies of `check` and `isa` require this.
return require("sqtt").open_options
