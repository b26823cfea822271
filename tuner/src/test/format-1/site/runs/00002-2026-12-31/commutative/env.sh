# MCA parameters chosen by colltune. Source this file before mpirun or srun.
export OMPI_MCA_coll_tuned_use_dynamic_rules=1
export OMPI_MCA_coll_tuned_dynamic_rules_filename=/srv/colltune/site/runs/00002-2026-12-31/commutative/tuned.rules
