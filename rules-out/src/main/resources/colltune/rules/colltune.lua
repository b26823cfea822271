whatis("Open MPI collective rules chosen by colltune")

local command = @CHOOSER@

-- Calls change(name, value) for each variable. The value is nil for one that is to be unset.
local function choose(action, change)
  for verb, name, value in subprocess(command .. " " .. action):gmatch("(%a+) ([%w_]+)=?([^\n]*)\n") do
    change(name, verb == "export" and value or nil)
  end
end

-- Outside a load, Lmod has no public call that gives a variable a value.
local function force(name, value)
  return pcall(function()
    local variables = require("FrameStk"):singleton():varT()
    variables[name] = variables[name] or require("Var"):new(name)
    if value then variables[name]:set(value) else variables[name]:unset() end
  end)
end

local seen = "__COLLTUNE_SEEN_MPI"
local function mpi()
  return (subprocess("command -v ompi_info || echo none"):gsub("\n", ""))
end

if mode() == "load" then
  choose("load", function(name, value)
    if value then setenv(name, value) else unsetenv(name) end
  end)
  setenv(seen, mpi())
  -- This module command may go on to load Open MPI. depends_on makes Lmod run the dependencyCk branch below afterwards.
  depends_on()
elseif mode() == "unload" then
  choose("unload", function(name, value)
    if not (value and force(name, value)) then setenv(name, "") end
  end)
  setenv(seen, "")
elseif mode() == "dependencyCk" and mpi() ~= os.getenv(seen) then
  -- Lmod reads all loaded modules in this mode after a command in which one was unloaded or has called depends_on.
  choose("load", force)
  force(seen, mpi())
end
