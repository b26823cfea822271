package colltune.decide;

import java.util.List;

/**
 * The comparisons from which the {@link Judge} reaches one verdict, on a rule or on a whole setup. {@link RuleTrials}
 * makes the trial of a proposed or existing rule, and {@link Duel} the trial of a setup. A trial holds no times: the
 * judge looks them up in the journal, and requests those that are missing.
 *
 * @param uses for each way in which calls reach the rule, the plain calls over which its gain is taken
 * @param curves all calls that the rule or setup can reach, in every calling style and against every reference
 * @param mustWin false for a rule or setup that is in use already or has won elsewhere, and only has to do no harm
 */
record Trial(List<List<Pairing>> uses, List<Curve> curves, boolean mustWin) {}
