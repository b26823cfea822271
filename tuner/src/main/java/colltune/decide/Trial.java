package colltune.decide;

import java.util.List;

/**
 * What is judged as one: a rule, or a whole setup.
 *
 * @param uses for each use, the plain calls over which its gain is taken
 * @param curves all calls that it can reach, in every calling style and against every reference
 * @param mustWin false for what is in use already, and only has to do no harm
 */
record Trial(List<List<Pairing>> uses, List<Curve> curves, boolean mustWin) {}
