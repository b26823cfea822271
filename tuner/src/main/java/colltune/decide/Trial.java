package colltune.decide;

import java.util.List;

/**
 * The comparisons from which the {@link Judge} reaches one verdict, on a rule or on a whole setup.
 *
 * @param uses for each way in which calls reach the rule, the plain calls over which its gain is taken
 * @param curves all calls that the rule or setup can reach, in every calling style and against every reference
 * @param mustWin false for a rule or setup that is in use already or has won elsewhere, and only has to do no harm
 */
record Trial(List<List<Pairing>> uses, List<Curve> curves, boolean mustWin) {}
