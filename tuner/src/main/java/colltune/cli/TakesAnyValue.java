package colltune.cli;

import java.util.Map;
import java.util.Stack;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;

/**
 * Makes Picocli take the next argument as an option's value, even if the argument looks like one of colltune's options.
 * Picocli would otherwise refuse {@code --launcher-args "--oversubscribe"}. It serves the options whose values are
 * handed on to the launcher or the scheduler.
 */
final class TakesAnyValue implements IParameterPreprocessor {
    @Override
    @SuppressWarnings("JdkObsolete")
    public boolean preprocess(Stack<String> arguments, CommandSpec command, ArgSpec option, Map<String, Object> info) {
        if (arguments.isEmpty()) {
            return false;
        }
        option.setValue(arguments.pop());
        return true;
    }
}
