package colltune.model;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Parameter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What runs for one call, and which further calls that makes. For example, han's {@code simple} Allreduce on 4 hosts of
 * 8 ranks has three steps: a Reduce on 8 ranks of one host, an Allreduce on 4 ranks with a host each, and a Bcast on 8
 * ranks. The {@link Router} makes routes.
 *
 * <p>The judge reads routes to find the rules that a call reaches, and to skip calls for which two sets run the same
 * code. After a failed call, the route says which rules' algorithms to bar.
 *
 * @param choice the algorithm that is named, before any fallback; the default choice if nothing names one
 * @param times how often the call is made in a row, such as once for each segment of han's pipeline
 * @param steps the routes of the further calls
 */
public record Route(Call call, Layout layout, String component, Choice choice, long times, List<Route> steps) {
    /** This call, and then all further ones. */
    public Stream<Route> calls() {
        return Stream.concat(Stream.of(this), steps.stream().flatMap(Route::calls));
    }

    /**
     * Returns the choices whose code runs for this call and all further calls. Two routes of a call run the same code
     * in a calling style if, and only if, these lists are equal.
     */
    public List<Choice> code(Style style) {
        List<Choice> code = ownCode(style);
        steps.forEach(step -> code.addAll(step.code(style)));
        return code;
    }

    /**
     * Like {@link #code(Style)}, without the further calls. Fallbacks depend on the number of elements, so a style that
     * does not use the run's datatype gets two choices: for elements of 8 bytes and of 16 bytes.
     */
    public List<Choice> ownCode(Style style) {
        List<Choice> code = new ArrayList<>();
        if (style.hasPattern()) {
            code.add(code(call, choice));
        } else {
            code.add(code(call.withType(Datatype.DOUBLE), choice));
            code.add(code(call.withType(Datatype.DOUBLE_COMPLEX), choice));
        }
        return code;
    }

    /**
     * Returns the choice whose code runs, after fallbacks. han's segment size is cleared if the message fits into one
     * segment.
     */
    public static Choice code(Call call, Choice choice) {
        return HanChoices.isOwn(choice) && choice.segsize() >= call.bytes()
                ? choice.with(Parameter.HAN_SEGSIZE, 0)
                : Fallback.effective(call, choice);
    }
}
