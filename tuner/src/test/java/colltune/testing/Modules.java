package colltune.testing;

import colltune.rules.Script;
import colltune.rules.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The module systems, as bin/test unpacks them in the cache. */
public enum Modules {
    LMOD("lmod/usr/share/lmod/lmod/libexec/lmod", Script.LMOD, ".lua"),
    ENVIRONMENT_MODULES(
            "environment-modules/usr/lib/" + System.getProperty("os.arch").replace("amd64", "x86_64")
                    + "-linux-gnu/modulecmd.tcl",
            Script.TCL,
            "");

    private final String program;
    private final Script script;
    private final String suffix;

    Modules(String program, Script script, String suffix) {
        this.program = program;
        this.script = script;
        this.suffix = suffix;
    }

    public Path program() {
        Path path = Path.of(
                System.getenv().getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache"), "colltune", program);
        Cli.need(Files.exists(path), name());
        return path;
    }

    /** Makes a folder's module "colltune" in a new tree, and returns the bash code that defines "module" for that tree. */
    public String install(Path folder, Path tree) throws IOException {
        Files.createSymbolicLink(
                Files.createDirectories(tree).resolve("colltune" + suffix), folder.resolve(script.file()));
        return "export LMOD_IGNORE_CACHE=1 MODULEPATH=" + Shell.quote(tree.toString()) + "; module() { eval \"$("
                + Shell.quote(program().toString()) + " bash \"$@\")\"; }; ";
    }
}
