#!/bin/sh
# A TaskProlog for Slurm. Gives each step the collective rules that colltune chose for jobs like it.
@CHOOSER@
