package colltune.probe;

import java.util.Map;

/**
 * The text of tuned's and of han's rules file, and the variables that go with them.
 *
 * @param han empty for no file
 */
public record Rules(String tuned, String han, Map<String, Integer> variables) {}
