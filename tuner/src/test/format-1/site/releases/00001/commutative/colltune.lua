whatis("Open MPI collective rules chosen by colltune")
if mode() ~= "load" or subprocess("{ ompi_info --version || /usr/bin/ompi_info --version; } 2>/dev/null | head -n 1") == "Open MPI v4.1.4" .. "\n" then
  setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1")
  setenv("OMPI_MCA_coll_tuned_dynamic_rules_filename", "/srv/colltune/site/releases/00001/commutative/tuned.rules")
else
  LmodMessage("colltune: these rules are for Open MPI v4.1.4, which is not in use; they are not applied")
end
