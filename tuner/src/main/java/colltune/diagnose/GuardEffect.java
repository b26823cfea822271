package colltune.diagnose;

import colltune.algorithms.Call;
import colltune.algorithms.Mca;
import colltune.launch.Installation;
import colltune.model.Layout;
import colltune.rules.Guard;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What a preloaded guard changes for a call that is being explained. In a job that it was made for, the guard replaces
 * the top-level rules by the guarded rules when MPI starts. So an explanation must read the variables as they are after
 * that, and must not warn of algorithms that the guard makes safe. Nothing is launched; the effect is worked out from
 * the guard's files.
 *
 * @param installation the installation, with the variables that hold for the call once the guard has acted
 * @param acts whether the guard has loaded its rules, and diverts the calls that would break under those rules
 * @param notes sentences about the guard, for the explanation
 */
record GuardEffect(Installation installation, boolean acts, List<String> notes) {
    /** Returns the guard's effect on a call. The call's communicator is taken to be the whole job. */
    static GuardEffect of(Installation installation, Call call, Layout job) throws IOException {
        Optional<Guard> preloaded = installation.guard();
        if (preloaded.isEmpty()) {
            return new GuardEffect(installation, false, List.of());
        }
        Guard guard = preloaded.get();
        if (!guard.actsIn(
                installation.release(), job.hosts(), job.perHost(), Path.of(installation.value(Mca.RULES_FILE)))) {
            return new GuardEffect(
                    installation,
                    false,
                    List.of("The guard in " + guard.folder() + " does not act in such a job. It is for "
                            + guard.describe() + ", with its own top-level rules."
                            + (job.hosts() == 1 ? " For a job on several hosts, give --ppn." : "")));
        }
        if (!call.commutative()) {
            return new GuardEffect(
                    installation,
                    true,
                    List.of(
                            "This is the top-level choice. In its place, the guard runs an algorithm that keeps the order of operands."));
        }
        return new GuardEffect(
                installation.with(guard.changes(), "the guard"),
                true,
                List.of("The guard in " + guard.folder() + " loads these rules when MPI starts"
                        + guard.mapping()
                                .filter(_ -> job.suitsHan())
                                .map(each -> ", if the job has " + each + " mapping.")
                                .orElse(".")));
    }
}
