#%Module1.0
module-whatis "Open MPI collective rules chosen by colltune"

set chooser @CHOOSER@

set action ""
if {[module-info mode load]} {
  set action load
  if {[info exists ModuleTool] && $ModuleTool eq "Modules" && [versioncmp $ModuleToolVersion 5.2] >= 0} {
    # Modules reloads this module whenever one of these MPI modules is loaded or unloaded. This module names itself in
    # the prereq, which is therefore met without loading an MPI module.
    set mpis {openmpi OpenMPI ompi mpi}
    foreach loaded [split [getenv LOADEDMODULES] :] {
      if {[string match -nocase *mpi* $loaded]} {
        lappend mpis [lindex [split $loaded /] 0]
      }
    }
    prereq --optional [module-info name] {*}[lsort -unique $mpis]
  }
} elseif {[module-info mode remove]} {
  set action unload
}

if {$action ne ""} {
  foreach line [split [exec -ignorestderr /bin/sh -c $chooser colltune $action] "\n"] {
    regexp {^(\w+) (\w+)=?(.*)$} $line -> verb name value
    if {$action eq "load"} {
      if {$verb eq "export"} {setenv $name $value} else {unsetenv $name}
    } else {
      # In an unload, setenv unsets a variable and unsetenv gives it a value.
      setenv $name ""
      if {$verb eq "export"} {unsetenv $name $value}
    }
  }
}
