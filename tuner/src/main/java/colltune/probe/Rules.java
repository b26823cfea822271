package colltune.probe;

import java.util.Map;

/**
 * Rules for a running rank to load: the text of tuned's and of han's rules file, and the MCA variables that go with
 * them. They travel to the ranks inside a {@link Plan}, so that rules can be timed or proved without a new launch or a
 * shared file.
 *
 * @param han the text of han's file, or empty if han is to have no rules
 */
public record Rules(String tuned, String han, Map<String, Integer> variables) {}
