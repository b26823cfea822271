# Gives this job the collective rules that colltune chose for jobs like it. Source this file before mpirun or srun.
eval "$(export COLLTUNE COLLTUNE_MPI COLLTUNE_HOSTS COLLTUNE_PPN; /bin/sh -c @CHOOSER@ colltune shell)"
