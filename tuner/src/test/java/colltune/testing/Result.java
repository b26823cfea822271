package colltune.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;

/** What a command printed, and its exit code. */
public record Result(int code, String out, String err) {

    public Result succeeded() {
        assertThat(code)
                .as("exit code of a command that printed:\n%s\n%s", out, err)
                .isZero();
        return this;
    }

    /** It ended with this code and a message that names the cause, and with no stack trace. */
    public void failed(int expected, String cause) {
        assertThat(err).contains(cause).doesNotContain("\tat ", "Exception", "internal error");
        assertThat(code).as("exit code after: %s", err).isEqualTo(expected);
    }

    public JsonNode json() throws IOException {
        assertThat(out).as("the output of a command that said: %s", err).startsWith("{");
        return new ObjectMapper().readTree(out);
    }
}
