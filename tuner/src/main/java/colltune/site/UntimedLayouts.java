package colltune.site;

import colltune.decide.SetPlan;
import colltune.model.Shape;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.SetIndex;
import colltune.tune.Sets;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Keeps a night's new rules from the layouts that only earlier nights timed. */
final class UntimedLayouts {
    private UntimedLayouts() {}

    /**
     * The deployed sets, ready for a promotion. Each such layout keeps the top-level rules in a set of its own. A set for
     * all layouts that is about to change serves only tonight's layouts from now on, at all rank counts that it has served in them.
     *
     * @param changing the folders that take some of tonight's rules
     */
    static ReleaseSets setAside(
            ReleaseSets deployed, Collection<Shape> earlier, List<Shape> tonight, Predicate<String> changing) {
        Predicate<Shape> timed = shape -> tonight.stream().anyMatch(other -> other.ppn() == shape.ppn());
        List<Shape> untimed =
                served(deployed, SetPlan.TOP, earlier).filter(timed.negate()).toList();
        if (deployed.isEmpty()) {
            return new ReleaseSets(deployed.top(), deployed.optIn());
        }
        if (untimed.isEmpty()) {
            return deployed;
        }
        SortedMap<String, Deployment> optIn = new TreeMap<>(deployed.optIn());
        Map<String, Audience> audiences = new TreeMap<>(deployed.audiences());
        if (changing.test(SetPlan.TOP)) {
            List<String> folders = untimed.stream()
                    .map(shape -> SetIndex.forLayout(SetPlan.TOP, shape.ppn()))
                    .toList();
            Map<String, Audience> own = Sets.audiences(folders, untimed, UntimedLayouts::perHost);
            for (String folder : folders) {
                optIn.putIfAbsent(folder, deployed.top());
                audiences.putIfAbsent(folder, own.getOrDefault(folder, Audience.NOBODY));
            }
        }
        Stream.of(SetPlan.TOP, SetPlan.COMMUTATIVE)
                .filter(changing)
                .forEach(folder -> audiences.put(
                        folder,
                        Sets.audiences(
                                        List.of(),
                                        served(deployed, folder, earlier)
                                                .filter(timed)
                                                .toList(),
                                        UntimedLayouts::perHost)
                                .getOrDefault(SetPlan.TOP, Audience.NOBODY)));
        return new ReleaseSets(deployed.top(), optIn, audiences);
    }

    /** The shapes with a stated layout whose jobs get a set. */
    private static Stream<Shape> served(ReleaseSets deployed, String folder, Collection<Shape> shapes) {
        return shapes.stream()
                .filter(shape -> shape.ppn() > 0 && deployed.audience(folder).fits(shape.hosts(), perHost(shape)));
    }

    private static int perHost(Shape shape) {
        return Math.min(shape.ranks(), shape.ppn());
    }
}
