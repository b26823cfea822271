package colltune.launch;

import colltune.execute.Cluster;
import colltune.launch.LaunchOptions.RankBinding;
import colltune.model.Shape;
import colltune.rules.McaSet;
import java.util.List;

/**
 * A {@link Cluster} that can also say how it starts its ranks. A run records the binding among its settings. The
 * launcher's line goes into the commands that colltune suggests to the user, and {@code doctor} starts its survey of
 * the hosts with it.
 */
public interface RankStarter extends Cluster {

    RankBinding binding();

    /** What a user would type before a program to launch it like this, on the whole allocation. */
    List<String> launcherLine(Shape shape, McaSet mca);
}
