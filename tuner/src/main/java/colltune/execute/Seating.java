package colltune.execute;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import colltune.model.Shape;
import colltune.probe.Plan;
import colltune.probe.Team;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Says on which ranks and in which turn each piece of work runs in a launch.
 *
 * <p>The work of one shape goes to one team, which is a part of the job's ranks that is laid out like that shape. Turns
 * run one after another. Teams that may work at once share a turn on separate hosts, and the team with the most ranks
 * is placed first. For example, two teams of 2 hosts each share one turn of a job on 4 hosts.
 *
 * <p>Every request to a live job is seated in this way. The forecast and the check for {@link Crosstalk} only ask which
 * teams would share a turn. A shape is a rank count with the most ranks on one host.
 *
 * @param parts each team's turn and tasks
 * @param work all work, in the order of the parts' tasks
 */
public record Seating(List<Plan.Part> parts, List<Work> work) {
    /** What a team needs before it has ranks: its shape, and whether other teams may work at the same time. */
    private record Party(Shape shape, boolean inCompany) {}

    private record Seat(Party party, Team team) {}

    static Seating of(Shape job, List<Work> all) {
        Map<Party, List<Work>> byParty = all.stream()
                .collect(groupingBy(
                        work -> new Party(work.shape(), work.inCompany()), LinkedHashMap::new, Collectors.toList()));
        List<List<Seat>> turns = seat(job, byParty.keySet().stream());
        List<Plan.Part> parts = new ArrayList<>();
        List<Work> work = new ArrayList<>();
        for (int turn = 0; turn < turns.size(); turn++) {
            for (Seat seat : turns.get(turn)) {
                List<Work> own = requireNonNull(byParty.get(seat.party()));
                parts.add(new Plan.Part(
                        turn,
                        seat.team(),
                        work.size(),
                        own.stream().map(Work::task).toList()));
                work.addAll(own);
            }
        }
        return new Seating(parts, work);
    }

    /** Returns the shapes that work in each turn, if all shapes may work at the same time as others. */
    public static List<List<Shape>> turns(Shape job, List<Shape> shapes) {
        return seat(job, shapes.stream().map(shape -> new Party(shape, true))).stream()
                .map(turn -> turn.stream().map(seat -> seat.party().shape()).toList())
                .toList();
    }

    private static List<List<Seat>> seat(Shape job, Stream<Party> parties) {
        List<List<Seat>> turns = new ArrayList<>();
        for (Party party :
                parties.sorted(Comparator.comparing(Party::shape).reversed()).toList()) {
            turns.stream()
                    .filter(turn -> job.ppn() > 0
                            && party.inCompany()
                            && turn.getFirst().party().inCompany()
                            && seat(job, party, freeHost(job, turn)).team().last() < job.ranks())
                    .findFirst()
                    .ifPresentOrElse(
                            turn -> turn.add(seat(job, party, freeHost(job, turn))),
                            () -> turns.add(new ArrayList<>(List.of(seat(job, party, 0)))));
        }
        // Small teams go first, so the large ones get the time that they leave.
        return turns.reversed();
    }

    private static Seat seat(Shape job, Party party, int host) {
        Shape shape = party.shape();
        return new Seat(
                party,
                shape.ppn() == 0
                        ? Team.leading(shape.ranks())
                        : new Team(
                                host * job.ppn(), shape.ranks(), shape.stated().perHost(), job.ppn()));
    }

    /** Returns the index of the first host after the teams that are already in this turn. */
    private static int freeHost(Shape job, List<Seat> turn) {
        return turn.getLast().team().last() / job.ppn() + 1;
    }

    /** The turn in which a task is done. */
    int turnOf(int task) {
        return parts.stream()
                .filter(part -> part.firstTask() <= task)
                .mapToInt(Plan.Part::turn)
                .max()
                .orElseThrow();
    }
}
