package colltune.execute;

import static java.util.stream.Collectors.groupingBy;

import colltune.model.Shape;
import colltune.probe.Plan;
import colltune.probe.Team;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Where and when each piece of work runs in a launch. The work of one shape goes to one team. Teams that may have company
 * fill the hosts of a turn, the widest first.
 *
 * @param work in the order of the parts' tasks
 */
record Seating(List<Plan.Part> parts, List<Work> work) {
    private record Seat(Team team, List<Work> work) {}

    static Seating of(Shape job, List<Work> all) {
        List<List<Work>> teams = all.stream()
                .collect(groupingBy(
                        work -> List.of(work.shape(), work.inCompany()), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .sorted(Comparator.comparing((List<Work> own) -> own.getFirst().shape())
                        .reversed())
                .toList();
        List<List<Seat>> turns = new ArrayList<>();
        for (List<Work> own : teams) {
            Shape shape = own.getFirst().shape();
            Optional<List<Seat>> shared = turns.stream()
                    .filter(turn -> job.ppn() > 0
                            && own.getFirst().inCompany()
                            && turn.getFirst().work().getFirst().inCompany()
                            && team(job, shape, freeHost(job, turn)).last() < job.ranks())
                    .findFirst();
            if (shared.isPresent()) {
                shared.get().add(new Seat(team(job, shape, freeHost(job, shared.get())), own));
            } else {
                turns.add(new ArrayList<>(List.of(new Seat(team(job, shape, 0), own))));
            }
        }
        // Small teams go first, so the large ones get the time that they leave.
        List<Plan.Part> parts = new ArrayList<>();
        List<Work> work = new ArrayList<>();
        for (int turn = 0; turn < turns.size(); turn++) {
            for (Seat seat : turns.reversed().get(turn)) {
                parts.add(new Plan.Part(
                        turn,
                        seat.team(),
                        work.size(),
                        seat.work().stream().map(Work::task).toList()));
                work.addAll(seat.work());
            }
        }
        return new Seating(parts, work);
    }

    private static Team team(Shape job, Shape shape, int host) {
        return shape.ppn() == 0
                ? Team.leading(shape.ranks())
                : new Team(host * job.ppn(), shape.ranks(), Math.min(shape.ppn(), shape.ranks()), job.ppn());
    }

    private static int freeHost(Shape job, List<Seat> turn) {
        return turn.getLast().team().last() / job.ppn() + 1;
    }

    Plan.Part partOf(int task) {
        return parts.reversed().stream()
                .filter(part -> part.firstTask() <= task)
                .findFirst()
                .orElseThrow();
    }

    List<Plan.Part> turn(int turn) {
        return parts.stream().filter(part -> part.turn() == turn).toList();
    }
}
